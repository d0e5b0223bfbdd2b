import type { Finding } from '@zombie/contracts';
import {
  gatesOf,
  lastLoopOn,
  nameRewritten,
  present,
  record,
  rewritesBehind,
  treeOf,
  type Evidence,
} from '@zombie/run';
import type { VerificationStep } from './step';

/** A formatter may need a second pass to settle. */
const MOST_REWRITES = 2;

/** So that a reader can tell a formatter's changes from the agent's. */
function takenIn({ verification: { loops, undone } }: Evidence): Finding[] {
  const taken = loops.filter(({ gate, rewritten }) => rewritten && !undone.some((each) => each.gate === gate));
  return [...new Set(taken.map(({ gate }) => gate))].map((gate) => {
    const own = taken.flatMap((loop) => (loop.gate === gate ? (loop.rewritten ?? []) : []));
    const files = [...new Set(own.flatMap((each) => each.files))];
    const file_count = Math.max(files.length, ...own.map((each) => each.file_count));
    const problem = `The change includes what gate "${gate}" did to ${nameRewritten({ files, file_count })}.`;
    return { key: `rewritten_by_gate:${gate}`, check: 'rewritten_by_gate', level: 'note', problem };
  });
}

/** They may be a generator's output, which CI would miss. */
const leftOffIn = (evidence: Evidence): Finding[] =>
  gatesOf(evidence).flatMap(({ name }): Finding | [] => {
    const files = lastLoopOn(evidence, name, treeOf(evidence))?.left_off;
    if (!files) return [];
    const problem = `Gate "${name}" wrote new files that are not on the branch: ${nameRewritten(files)}. Commit them if they are sources, or else add them to .gitignore.`;
    return { key: `left_off_by_gate:${name}`, check: 'left_off_by_gate', level: 'note', problem };
  });

const unsettledIn = ({ verification }: Evidence): Finding[] =>
  verification.undone.map(({ gate, drops_more, ...changed }): Finding => {
    const more = drops_more ? ', and so are others that it made only once' : '';
    return {
      key: `unsettled_gate:${gate}`,
      check: 'unsettled_gate',
      level: drops_more ? 'flag' : 'note',
      problem: `Gate "${gate}" changes tracked files every time it runs: ${nameRewritten(changed)}. Those changes are left off the branch${more}.`,
    };
  });

/** A gate whose rewrites never settle, as one that writes the time does, has them taken out of the work again. */
export const rewrites: VerificationStep = {
  next(state) {
    const behind = rewritesBehind(state);
    const own = behind.filter(({ gate }) => gate === behind.at(-1)?.gate);
    const [first, last] = [own[0], own.at(-1)?.rewritten];
    if (!first || !last || own.length <= MOST_REWRITES) return undefined;
    const { files, file_count } = last;
    const snapshot = present(first.ranOn, 'snapshot before the rewrite');
    const drops_more = first.rewritten?.files.some((path) => !files.includes(path)) ?? false;
    return record({ type: 'rewrites_undone', data: { gate: first.gate, files, file_count, drops_more, snapshot } });
  },

  findings: (evidence) => [...unsettledIn(evidence), ...takenIn(evidence), ...leftOffIn(evidence)],
};
