import type { EntryOf, RunRecord } from '@zombie/contracts';
import { cutMark, excerpt, isVerdict, untoldFrom, type RunState } from '@zombie/run';

const TEXT_BYTES = 48 * 1024;
const PROBLEM_BYTES = 2000;

/** That of the entry which tells how the run's present leg has ended. */
export const reportIdentity = ({ request, lifecycle }: RunState): string =>
  `report ${request.run} ${lifecycle.leg.number}`;

/** The record has the agent's last answer, which may be to an earlier message. */
function hasAnswered({ lifecycle: { ending, resumed } }: RunState): boolean {
  if (!isVerdict(ending) && ending?.status !== 'NEEDS_INPUT') return false;
  return !resumed || resumed.message !== null || !isVerdict(resumed.after);
}

/** An acceptance takes in the messages that were waiting, and gives the agent no turn. */
function readThrough(state: RunState): number {
  const { steers, told } = state.inbox;
  return state.lifecycle.resumed?.accepted ? (steers[told.steers - 1]?.position ?? 0) : untoldFrom(state);
}

/** What a thread is told of a run that has ended, or waits for an approval. */
export function reportOf(state: RunState, record: RunRecord): EntryOf<'report'> {
  const { status, failure_message, pull_request, branch, cost_dollars, approval } = record;
  const isExplained = status === 'NEEDS_INPUT' || failure_message === null;
  return {
    kind: 'report',
    run: record.id,
    leg: state.lifecycle.leg.number,
    read: readThrough(state),
    text: hasAnswered(state) ? excerpt(record.result ?? '', TEXT_BYTES, cutMark) : '',
    problem: isExplained ? null : excerpt(failure_message, PROBLEM_BYTES, cutMark),
    delivered: isVerdict(state.lifecycle.ending) && state.delivery.commit !== null,
    ...{ status, pull_request, branch, cost_dollars, approval },
  };
}
