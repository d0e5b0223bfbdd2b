import { isOpenFinding, type Gate, type RunRecord } from '@zombie/contracts';
import {
  costWithReview,
  describeBaseMoved,
  evidenceLines,
  evidenceSections,
  namePaths,
  short,
  updateCommand,
} from '@zombie/narrate';
import {
  acceptCommand,
  describeBase,
  escapeCommitDirectives,
  foldPassingLines,
  howItFailed,
  listFailures,
} from '@zombie/run';
import type { Mask } from '@zombie/vault';
import { block, span, visible } from './markdown';
import { marker } from './post';
import type { prose as Prose } from './prose';

/** Under GitHub's 65,536, with room for a note about the base. */
const BODY_LENGTH = 64_000;
const SHOWN_LOOPS = 12;

export interface PullRequestFacts {
  record: RunRecord;
  subject: string;
  explanation: string | null;
  gates: readonly Pick<Gate, 'name' | 'command'>[];
  /** The newer base that the branch's last commit merges. */
  merged?: { ref: string; commit: string; conflicts: string[] };
  /** Whether the agent has answered a message, and left the branch as it was. */
  isUnchanged: boolean;
  /** Whether its answer is a question. */
  isBlocked?: boolean;
  /** The number of the issue that its merge closes. */
  closes?: number;
  /** In a thread, the agent's words come first. After the `first` commit, the evidence is folded away. */
  inThread?: 'first' | 'later';
}

export interface Description {
  title: string;
  body: string;
}

/** Ends each description. It is the same for the same work, however often that is delivered, and for no other. */
export function markOf({ id, commit, stages, evidence }: RunRecord): string {
  const accepted = evidence?.findings.filter((finding) => finding.accepted).length;
  return `Run \`${id}\`, stage ${stages.length}, commit \`${commit?.slice(0, 12)}\`${accepted ? `, ${accepted} accepted` : ''}.`;
}

function gateLine({ gate_loops }: RunRecord, { name, command }: PullRequestFacts['gates'][number]): string {
  const loops = gate_loops
    .filter(({ gate, purpose }) => gate === name && purpose === 'gate')
    .map((loop) => (loop.outcome === 'PASS' ? 'PASS' : `FAIL (${span(howItFailed(loop), 60)})`));
  const earlier = loops.length > SHOWN_LOOPS ? [`${loops.length - SHOWN_LOOPS} earlier`] : [];
  const count = `${loops.length} ${loops.length === 1 ? 'loop' : 'loops'}`;
  return `- ${span(name)} (${span(command)}), ${count}: ${[...earlier, ...loops.slice(-SHOWN_LOOPS)].join(', ')}`;
}

const failureIn = ({ tests, stdout, stderr }: NonNullable<RunRecord['review']>): string[] =>
  tests?.failures.length ? [listFailures(tests, 10, 8)] : [stdout, stderr].map(foldPassingLines);

function baseNews({ record: { id, base_moved, after }, merged }: PullRequestFacts): string[] {
  const how = merged?.conflicts.length
    ? `The agent resolved conflicts in ${namePaths(merged.conflicts)}.`
    : 'There was no conflict.';
  return [
    ...(after ? [`This is stacked on the branch of run \`${after}\`.`] : []),
    ...(merged ? [block(`Merged ${merged.ref} at ${short(merged.commit)}. ${how}`, 2000)] : []),
    ...(base_moved ? [block(`${describeBaseMoved(base_moved)}.`, 2000), `\`${updateCommand(id)}\` merges it.`] : []),
  ];
}

/** `share` scales all that can be long. */
function bodyOf(facts: PullRequestFacts, share: number, prose: typeof Prose): string {
  const { record, explanation, gates, isUnchanged, isBlocked, closes, inThread } = facts;
  const { evidence, review, baselines, flakes } = record;
  const repaired = gates.filter(({ name }) =>
    record.gate_loops.some(({ gate, purpose, outcome }) => gate === name && purpose === 'gate' && outcome === 'FAIL'),
  );
  const shown = (text: string, bytes: number, indent?: number): string[] =>
    text.trim() ? [block(text, bytes * share, indent)] : [];
  const some = <Item>(items: readonly Item[], show: (item: Item) => string): string[] => {
    const count = items.length;
    const first = items.slice(0, Math.ceil(100 * share));
    return [...first.map(show), ...(count > first.length ? [`- and ${count - first.length} more`] : [])];
  };
  const section = (heading: string, parts: string[]): string[] => (parts.length > 0 ? [`## ${heading}`, ...parts] : []);
  // As a quote, it cannot pass for the runtime's own words.
  const said = [prose(explanation?.trim() || 'It gave none.', 24_000 * share).replace(/^/gm, '> ')];
  const reply = isBlocked ? 'The agent is blocked, and needs an answer' : "The agent's answer";
  const isFolded = inThread === 'later';
  return [
    ...(closes ? [`Closes #${closes}`] : []),
    ...(inThread && !isUnchanged ? said : []),
    ...(isFolded && !isUnchanged ? [`The branch is now at ${record.commit?.slice(0, 10)}.`] : []),
    ...(isUnchanged ? section(reply, [...said, 'This adds no commit to the branch.']) : []),
    ...(evidence?.findings.some(isOpenFinding)
      ? [
          `**Needs review.** Read the findings. \`${acceptCommand(record.id, evidence.tree)}\` accepts them, and makes this ready.`,
        ]
      : []),
    ...(isFolded ? ['<details><summary>The evidence for the whole change</summary>'] : []),
    ...section('The base', baseNews(facts)),
    ...evidenceSections(record).flatMap((each) => {
      const lines = evidenceLines(each).map(({ text }) => text);
      // Indented, the rest of a long item cannot pass for another.
      const indent = Math.max(0, ...each.items.map(({ mark }) => mark.length)) + 2;
      const summary = each.summary ? [`${each.summary}.`] : [];
      return section(each.heading, [...summary, ...shown(lines.join('\n'), 24_000, indent)]);
    }),
    ...section(
      'Guard pass',
      review
        ? [
            `With the judge files as they were, ${span(review.gate)} fails:`,
            ...failureIn(review).flatMap((text) => shown(text, 3000)),
            "The agent's reason:",
            ...shown(review.reason.trim() || 'It gave none.', 8000),
          ]
        : [],
    ),
    ...section("The agent's explanation", isUnchanged || inThread ? [] : said),
    ...section('Repairs', repaired.length > 0 ? [some(repaired, (gate) => gateLine(record, gate)).join('\n')] : []),
    ...section(
      'Compared with the base',
      some(baselines, (each) =>
        [
          `${span(each.gate)} failed during the run. ${describeBase(each)}`,
          ...(each.outcome === 'FAIL' ? shown(each.new_output, 2000) : []),
        ].join('\n\n'),
      ),
    ),
    ...section(
      'Flaky gates',
      some(
        flakes,
        ({ gate, tree }) => `- ${span(gate)} failed and then passed on the tree ${span(tree.slice(0, 12))}.`,
      ),
    ),
    '***',
    `${markOf(record)} It has cost ${costWithReview(record)}.`,
    ...(isFolded ? ['</details>'] : []),
    marker('delivery'),
  ].join('\n\n');
}

/** Masks before anything is cut, wrapped or split, after which a secret could not be recognised. */
export async function describe(given: PullRequestFacts, mask: Mask): Promise<Description> {
  const { prose } = await import('./prose');
  const account = JSON.parse(
    JSON.stringify(given, (_, value: unknown) => (typeof value === 'string' ? mask(visible(mask(value))) : value)),
  ) as PullRequestFacts;
  for (let share = 1; ; share /= 2) {
    const body = bodyOf(account, share, prose);
    if (Buffer.byteLength(body) <= BODY_LENGTH) return { title: escapeCommitDirectives(account.subject), body };
  }
}
