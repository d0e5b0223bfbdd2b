import { oneLine } from '@zombie/contracts';
import {
  branchTreeOf,
  gatesOf,
  hasRepo,
  isOutside,
  needsCommit,
  openStage,
  treeOf,
  untoldFolders,
  type Finish,
  type RunState,
} from '@zombie/run';
import { toolNamed } from '@zombie/tools';
import { notice, type Notice } from './notices';

const hasChanged = (state: RunState): boolean =>
  hasRepo(state) && treeOf(state) !== (branchTreeOf(state) ?? state.workspace.repo?.base.tree);

/** A reply with no call may only report progress, so an agent that works on a repo is asked once what it meant. */
export function finishReminder(state: RunState): Notice | undefined {
  const offered = state.transcript.prompt?.tools.map(({ name }) => name) ?? [];
  if (openStage(state).plainReplies !== 1 || !hasRepo(state) || !offered.includes('finish')) return undefined;
  if (!hasChanged(state) && !offered.some((name) => toolNamed(name)?.edits)) return undefined;
  return notice('finish_expected', 'you made no call. Go on with the work, or end it by calling finish.');
}

function prematureProblem(state: RunState, outcome: Finish['outcome']): string | undefined {
  const last = state.transcript.messages.at(-1);
  const hasFailed = last?.role === 'user' && last.blocks.some((block) => 'is_error' in block && block.is_error);
  if (hasFailed || state.calls.open.length > 1) return 'Call finish last, once your other calls have succeeded.';
  const isUntold = outcome === 'done' && untoldFolders(state).length > 0;
  return isUntold ? 'First check your work against the rules below.' : undefined;
}

export function noChangeProblem(state: RunState): string | undefined {
  const files = oneLine(state.workspace.snapshot?.files.join(', ') ?? '', 300);
  if (!hasChanged(state)) return undefined;
  // The files are those that differ from the base, and to undo them would empty the branch.
  if (branchTreeOf(state) === undefined) return `Files have changed: ${files}. Undo that, or finish with "done".`;
  return 'Your branch lacks some of what /repo has, such as a merge or an edit. Finish with "done" to deliver that.';
}

/** Its files had changed and now have not, as when it has left its work on a branch. A stash has a check of its own. */
function setAsideProblem(state: RunState): string | undefined {
  const { setAside, snapshot } = state.workspace;
  if (!setAside || snapshot?.unrecorded?.length || needsCommit(state)) return undefined;
  return (
    'No file differs from the base, and only the files are delivered, not your commits or branches. ' +
    `"git restore --source=${setAside} ." brings back your earlier work. If none is needed, finish with "no_change".`
  );
}

/** Why the agent cannot finish like this, if it cannot. */
export function finishProblem(state: RunState, { outcome, failing_on_base = [] }: Finish): string | undefined {
  if (state.outside.turn?.isHelperFinishing) return 'Only the main agent can finish. Report to it.';
  // An outside agent goes on after the call, and so still sees what came of its others.
  const problem =
    (!isOutside(state) && prematureProblem(state, outcome)) ||
    (outcome === 'no_change' && noChangeProblem(state)) ||
    (outcome === 'done' && setAsideProblem(state));
  if (problem) return problem;
  const gates = gatesOf(state).map(({ name }) => name);
  if (failing_on_base.every((name) => gates.includes(name))) return undefined;
  return `failing_on_base takes names of gates. The gates are: ${gates.join(', ') || 'none'}.`;
}
