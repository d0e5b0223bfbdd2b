import { oneLine, someOf, type Finding, type MergeCheck } from '@zombie/contracts';
import {
  failure,
  howToSeeSides,
  present,
  record,
  resumeCommand,
  stillOpen,
  treeOf,
  WAY_OUT,
  type Evidence,
  type RunState,
} from '@zombie/run';
import { raiseOnce, type VerificationStep } from './step';

const NAMED = 20;

const named = (paths: readonly string[]): string =>
  someOf(
    paths.map((path) => oneLine(path, 120)),
    NAMED,
  );

function checkOf(evidence: Evidence): MergeCheck | undefined {
  const { check, merges } = evidence.update;
  return merges.length > 0 && check?.isFresh && check.tree === treeOf(evidence) ? check : undefined;
}

const findings = (evidence: Evidence): Finding[] =>
  (checkOf(evidence)?.dropped ?? []).map(({ path, side, merged }) => ({
    // To accept this for one merge is not to accept it for the next.
    key: `merge:${side}:${merged}:${path}`,
    check: 'merge',
    level: 'flag',
    path,
    problem: `The merge with the base throws away a change of the ${side}'s in ${oneLine(path, 200)}.`,
  }));

const sidesIn = ({ update }: RunState): string => howToSeeSides(present(update.merges.at(-1), 'merge'));

/** After an update, the work has no conflict markers and holds both sides. The agent gets one turn for each. */
export const merges: VerificationStep = {
  next(state) {
    if (state.update.merges.length === 0) return undefined;
    const check = checkOf(state);
    if (!check) return { kind: 'check_merge' };
    if (check.markers.length > 0) {
      const text =
        `[Runtime: these files still have conflict markers, in their text or their name: ${named(check.markers)}. ${sidesIn(state)} ` +
        `Resolve them, keeping what both sides meant, and finish again. Otherwise the run fails. ${WAY_OUT}]`;
      return record({ type: 'check_raised', data: { check: 'markers', text } });
    }
    const found = stillOpen(state, findings(state)).map(({ problem }) => `- ${problem}`);
    if (found.length === 0) return undefined;
    const text =
      `[Runtime: the work must hold the changes of both sides.\n${someOf(found, NAMED, found.length, '\n')}\n` +
      `${sidesIn(state)} Bring back what is lost. If it has to give way, leave it and give the reason: a person ` +
      `will then look at it. Finish again. You are told this once. ${WAY_OUT}]`;
    return raiseOnce(state, 'merge', text);
  },

  failure(state) {
    const markers = checkOf(state)?.markers ?? [];
    if (markers.length === 0 || !state.verification.raisedChecks.includes('markers')) return undefined;
    return failure(
      'merge_conflict',
      `The merge with the base is not resolved, so it was not delivered. Conflict markers are left in ${named(markers)}.\n` +
        `${resumeCommand(state.request, ' --message TEXT')} has the agent go on with it.`,
    );
  },

  findings,
};
