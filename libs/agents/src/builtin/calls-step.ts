import { record, type OpenCall, type RunState, type Step, type ToolStep } from '@zombie/run';
import { toolNamed } from '@zombie/tools';
import { toolStep } from './tool-step';

const MOST_AT_ONCE = 10;

/** The log tells calls apart by their ids, and some servers give several the same. */
const mayOverlap = ({ known, decision, id }: OpenCall, index: number, all: readonly OpenCall[]): boolean =>
  Boolean(known && toolNamed(known.name).onlyReads) && !decision && all.findIndex((call) => call.id === id) === index;

const isStart = (step: Step): step is Extract<Step, { kind: 'record' }> =>
  step.kind === 'record' && step.events[0]?.type === 'tool_started';

/**
 * The next step for the model's calls, if it has any open. Those that only read and stand together run at once. Any
 * other call, and one that is refused or needs approval, waits for all before it and holds up all after it.
 */
export function callsStep(state: RunState): Step | undefined {
  const open = state.calls.open.filter(({ isOwn }) => !isOwn);
  const [starts, runs]: [Extract<Step, { kind: 'record' }>[], ToolStep[]] = [[], []];
  for (const [index, call] of open.slice(0, MOST_AT_ONCE).entries()) {
    const step = mayOverlap(call, index, open) ? toolStep(state, call) : undefined;
    if (step?.kind === 'run_tool') runs.push(step);
    else if (step && isStart(step)) starts.push(step);
    else break;
  }
  if (starts.length > 0) return record(...starts.flatMap(({ events }) => events));
  if (runs.length > 1) return { kind: 'run_tools', steps: runs };
  return open[0] && toolStep(state, open[0]);
}
