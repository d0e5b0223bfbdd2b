import { MERGE_LABELS, oneLine, someOf, type Merge } from '@zombie/contracts';
import type { Account } from '../delivery/branch';
import type { RunState } from '../state';

const LISTED_CONFLICTS = 100;

/** Every tree of a merge is in the store that the agent's git borrows from. */
export const howToSeeSides = ({ ancestor, run }: Merge): string =>
  `"git diff ${ancestor} ${run} -- PATH" shows this run's change, "git diff ${ancestor} HEAD -- PATH" the base's, and ` +
  `"git log HEAD -- PATH" the base's reasons. "git restore --source=${run} -- PATH" takes this run's file, and ` +
  `--source=HEAD the base's.`;

/** What the agent is told of the merge that followed the last resume. */
export function mergeNote({ update: { latest, merges } }: RunState): string {
  const merge = merges.at(-1);
  if (!latest || !merge) return '';
  const merged =
    'The base had moved on, and has been merged into /repo. HEAD is the new base, and "git diff HEAD" your change. ' +
    'Files may differ from what you read before.';
  if (merge.conflicts.length === 0) return `${merged} There was no conflict.`;
  const lines = merge.conflicts.map(({ path, kind, note }) => {
    const isPlain = kind === 'contents' || !note;
    return `- ${oneLine(path, 300)} (${kind})${isPlain ? '' : `: ${note}`}`;
  });
  const { run, base } = MERGE_LABELS;
  return [
    `${merged} These files conflict:`,
    someOf(lines, LISTED_CONFLICTS, lines.length, '\n'),
    `In text, markers enclose three parts: this run's lines (${run}), the common ancestor's, and the base's (${base}). ` +
      howToSeeSides(merge),
    'Resolve each conflict so that what both sides meant is kept, and leave no marker. Edit the files, with no git merge ' +
      'or commit. If one side has to give way, say why: a person then looks at it. Finish with your account of the ' +
      'whole change, and of how you resolved the conflicts.',
  ].join('\n');
}

/** A merge commit is named as one. It has the agent's words only if the agent had new ones. */
export function withMergeAccount({ update, workspace, delivery, conversation }: RunState, account: Account): Account {
  if (!update.merging) return account;
  const isRepeat = conversation.answer === delivery.delivered?.evidence.conversation.answer;
  const title = `Merge ${update.merging} at ${workspace.repo?.base.commit.slice(0, 10)}`;
  return { ...account, title, answer: isRepeat ? null : account.answer };
}
