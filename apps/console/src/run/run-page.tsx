import { describeOutage, WAITS_FOR_DISK } from '@zombie/contracts';
import { agentOnModel } from '@zombie/narrate';
import { resumeProblem } from '@zombie/run';
import { flaggedFiles } from '@zombie/verify';
import { useMemo, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useLive } from '../api/queries';
import { AskedHere } from '../approvals/approval-card';
import { threadPath } from '../threads/thread-list';
import { Choice } from '../ui/choice';
import { CopyButton } from '../ui/copy';
import { Page } from '../ui/page';
import { Failure, Notice, OutOfDate, Skeleton } from '../ui/states';
import { Status } from '../ui/status';
import { Elapsed, When } from '../ui/time';
import { Actions } from './actions';
import { Diff } from './diff';
import { Accept } from './evidence';
import { recordOf, type LogView } from './log';
import { Question } from './question';
import { TimelineTab } from './timeline-tab';
import { useLog } from './use-log';

const crumbOf = (run: string): { section: string; here: ReactNode } => ({
  section: 'Runs',
  here: (
    <>
      <code className="clip">{run}</code>
      <CopyButton text={run} what="the run's id" />
    </>
  ),
});

/** Otherwise the run would seem to be stuck. */
export function HeldUp({ zombie }: { zombie: string }): ReactNode {
  const { data } = useLive('getZombie', { params: { zombie } });
  const outage = useLive('listOutages', {}).data?.items.find(({ zombies }) => zombies.includes(zombie));
  if (outage && data?.state !== 'stopped') return <Notice tone="warning">{describeOutage(outage)}</Notice>;
  return (
    data?.state === 'stopped' && (
      <Notice tone="warning">
        <Link href={`/zombies/${zombie}`}>{zombie}</Link> is stopped, so this run waits until it is resumed.
      </Notice>
    )
  );
}

/** A full disk cannot record the wait, so the log does not tell. */
function DiskWait({ run }: { run: string }): ReactNode {
  const { data } = useLive('getRun', { params: { run } });
  return data?.waits_for_disk && <Notice tone="warning">{WAITS_FOR_DISK}</Notice>;
}

function Run({ log, error }: { log: LogView; error: Error | undefined }): ReactNode {
  const [tab, setTab] = useState<'timeline' | 'changes'>('timeline');
  const record = useMemo(() => recordOf(log), [log]);
  const { id, zombie, zombie_version, actor, model, created_at, ended_at } = record;
  const files = log.state.workspace.snapshot?.file_count ?? 0;
  const isBlocked = record.status === 'NEEDS_INPUT';
  const changes = <>Changes {files > 0 && <span className="count plain">{files}</span>}</>;
  return (
    <Page
      className={`run ${tab === 'timeline' && !record.approval && !isBlocked ? 'filling' : ''}`}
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
          {record.thread && <Link href={threadPath(zombie, record.thread.id)}>Its thread</Link>}
          {model && <span>{agentOnModel(record)}</span>}
          <When at={created_at} />
          <span>
            {ended_at ? 'took ' : ''}
            <Elapsed from={created_at} to={ended_at} />
          </span>
        </span>
      }
      actions={
        <>
          <Accept record={record} />
          <Actions log={log} />
        </>
      }
    >
      <OutOfDate error={error} />
      {record.status === 'QUEUED' && zombie_version && <HeldUp zombie={zombie} />}
      {record.outage && <Notice tone="warning">{describeOutage({ ...record.outage, model })}</Notice>}
      {record.status === 'RUNNING' && record.repo && <DiskWait run={id} />}
      <AskedHere approval={record.approval} />
      {isBlocked && <Question record={record} resumesHere={!resumeProblem(log.state, { message: 'Go on.' })} />}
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
        <TimelineTab log={log} record={record} />
      ) : (
        <Diff
          run={id}
          flagged={flaggedFiles(log.state)}
          at={log.entries.reduce((at, entry) => Math.max(at, entry.changedAt), 0)}
        />
      )}
    </Page>
  );
}

export function RunPage({ run }: { run: string }): ReactNode {
  const { log, error } = useLog(run);
  if (log) return <Run log={log} error={error} />;
  return (
    <Page title="Run" className="run" crumb={crumbOf(run)}>
      {error ? <Failure error={error} /> : <Skeleton rows={8} />}
    </Page>
  );
}
