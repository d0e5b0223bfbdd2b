import { toRecord } from '@zombie/run';
import { useMemo, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { AskedHere } from '../approvals/approval-card';
import { Choice } from '../ui/choice';
import { CopyButton } from '../ui/copy';
import { Page } from '../ui/page';
import { Failure, Skeleton } from '../ui/states';
import { Status } from '../ui/status';
import { Elapsed, When } from '../ui/time';
import { Actions } from './actions';
import { Diff } from './diff';
import type { LogView } from './log';
import { useLog } from './use-log';
import { Workbench } from './workbench';

const crumbOf = (run: string): { section: string; here: ReactNode } => ({
  section: 'Runs',
  here: (
    <>
      <code className="clip">{run}</code>
      <CopyButton text={run} what="the run's id" />
    </>
  ),
});

function Run({ log }: { log: LogView }): ReactNode {
  const [tab, setTab] = useState<'timeline' | 'changes'>('timeline');
  const record = useMemo(() => toRecord(log.state, undefined), [log]);
  const { id, zombie, zombie_version, actor, model, created_at, ended_at } = record;
  const files = log.state.snapshot?.file_count ?? 0;
  const changes = <>Changes {files > 0 && <span className="count plain">{files}</span>}</>;
  return (
    <Page
      className={`run ${tab === 'timeline' && !record.approval ? 'filling' : ''}`}
      title={record.title}
      crumb={crumbOf(id)}
      badge={
        <span role="status" aria-label="Status">
          <Status status={record.status} />
        </span>
      }
      about={
        <span className="dotted">
          <Link href={zombie_version ? `/zombies/${zombie}` : `/runs?zombie=${zombie}`}>{zombie}</Link>
          <span>{actor}</span>
          {model && <span>{model}</span>}
          <When at={created_at} />
          <span>
            {ended_at ? 'took ' : ''}
            <Elapsed from={created_at} to={ended_at} />
          </span>
        </span>
      }
      actions={<Actions log={log} />}
    >
      <AskedHere approval={record.approval} />
      <Choice
        look="tabs"
        label="View of the run"
        options={[
          ['timeline', 'Timeline'],
          ['changes', changes],
        ]}
        value={tab}
        onChange={setTab}
      />
      {tab === 'timeline' ? (
        <Workbench log={log} record={record} />
      ) : (
        <Diff run={id} at={log.steps.reduce((at, step) => Math.max(at, step.changedAt), 0)} />
      )}
    </Page>
  );
}

export function RunPage({ run }: { run: string }): ReactNode {
  const { log, error } = useLog(run);
  if (log) return <Run log={log} />;
  return (
    <Page title="Run" className="run" crumb={crumbOf(run)}>
      <div className="card">{error ? <Failure error={error} /> : <Skeleton rows={8} />}</div>
    </Page>
  );
}
