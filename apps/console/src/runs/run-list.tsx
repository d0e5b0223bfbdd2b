import type { RunRecord } from '@zombie/contracts';
import { Check, Eye, Wrench, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { counted, dollars, inWords } from '../ui/format';
import { Status } from '../ui/status';
import { Elapsed, When } from '../ui/time';

/** Each gate as it last went in the gate loop. */
export function Gates({ run }: { run: RunRecord }): ReactNode {
  const loops = run.gate_loops.filter(({ purpose }) => purpose === 'gate' || !run.model);
  return (
    <span className="gates">
      {[...new Set(loops.map(({ gate }) => gate))].map((gate) => {
        const outcomes = loops.filter((loop) => loop.gate === gate).map(({ outcome }) => outcome);
        const failures = outcomes.filter((outcome) => outcome === 'FAIL').length;
        const [tone, Icon, words] =
          outcomes.at(-1) === 'FAIL'
            ? ['bad', X, 'failed']
            : gate === run.review?.gate
              ? ['review', Eye, 'passed only with the changed judge files']
              : failures > 0
                ? ['good', Wrench, `passed after ${counted(failures, 'failure')}`]
                : ['good', Check, 'passed'];
        return (
          <span key={gate} className="gate" data-tone={tone} title={`${gate} ${words}`}>
            <Icon />
            {gate}
            <span className="unseen"> {words}</span>
          </span>
        );
      })}
    </span>
  );
}

export const RunList = ({ runs }: { runs: readonly RunRecord[] }): ReactNode => (
  <ul className="list">
    {runs.map((run) => (
      <li key={run.id} className="run-row">
        <span className="run-status">
          <Status status={run.status} />
        </span>
        <span className="run-name">
          <Link href={`/runs/${run.id}`} className="covering clip">
            {run.title}
          </Link>
          <span className="quiet clip">
            {[run.zombie, run.actor, run.failure_label && inWords(run.failure_label)].filter(Boolean).join(' · ')}
          </span>
        </span>
        <Gates run={run} />
        <span className="figure cost">{dollars(run.cost_dollars)}</span>
        <span className="figure quiet took">
          <Elapsed from={run.created_at} to={run.ended_at} />
        </span>
        <span className="figure quiet when">
          <When at={run.created_at} />
        </span>
      </li>
    ))}
  </ul>
);
