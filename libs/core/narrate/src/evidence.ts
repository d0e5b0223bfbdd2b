import { formatDollars } from '@zombie/budget';
import {
  describeCounts,
  LISTED_IN_EVIDENCE,
  oneLine,
  type ReportedFinding,
  type RunEvidence,
  type RunRecord,
} from '@zombie/contracts';
import { nameJudges } from '@zombie/run';
import { counted, short } from './format';
import type { Tone } from './narration';

/** `mark` is the runtime's own word. `text` is one line, and may be a model's or a repo's. */
export interface EvidenceItem {
  mark: string;
  text: string;
  tone: Tone;
}

export interface EvidenceSection {
  heading: string;
  /** In the runtime's own words and figures only. */
  summary: string;
  items: EvidenceItem[];
}

const SHOWN = { files: 10, tests: 5, notes: 5 };
const LINE_CHARS = 1200;

const item = (mark: string, text: string, tone: Tone = 'plain'): EvidenceItem => ({
  mark,
  text: oneLine(text, LINE_CHARS),
  tone,
});

function some(items: EvidenceItem[], most: number, count = items.length): EvidenceItem[] {
  const shown = items.slice(0, most);
  return count > shown.length ? [...shown, item('', `and ${count - shown.length} more`, 'quiet')] : shown;
}

export function findingItem({ level, problem, path, line, accepted }: ReportedFinding): EvidenceItem {
  const place = path && !problem.includes(oneLine(path, 200)) ? `${path}${line ? `:${line}` : ''}: ` : '';
  if (!accepted) return item(level, place + problem, ({ hold: 'bad', flag: 'review', note: 'plain' } as const)[level]);
  const reason = accepted.message ? ` ("${oneLine(accepted.message, 300)}")` : '';
  return item('accepted', `by ${accepted.actor}${reason}: ${place}${problem}`);
}

function findings(evidence: RunEvidence): EvidenceItem[] {
  const of = (isNote: boolean): EvidenceItem[] =>
    evidence.findings.filter(({ level }) => (level === 'note') === isNote).map(findingItem);
  return [...some(of(false), 2 * LISTED_IN_EVIDENCE), ...some(of(true), SHOWN.notes)];
}

function spec({ requirements }: RunEvidence): Omit<EvidenceSection, 'heading'> {
  const met = requirements.filter((each) => each.met).length;
  return {
    summary: requirements.length > 0 ? `${met} of ${counted(requirements.length, 'point')} met, says the reviewer` : '',
    items: requirements.map(({ text, met, evidence }) =>
      item(met ? 'met' : 'not met', evidence ? `${text} (${evidence})` : text, met ? 'good' : 'bad'),
    ),
  };
}

function files({ files, file_count, lines_added, lines_removed }: RunEvidence): Omit<EvidenceSection, 'heading'> {
  const items = files.map(({ path, change, added, removed }) =>
    item(change, `${path} (${added === null ? 'binary' : `+${added} -${removed}`})`),
  );
  if (items.length === 0) return { summary: file_count > 0 ? `${file_count} changed` : '', items };
  return {
    summary: `${file_count} changed, +${lines_added} -${lines_removed}`,
    items: some(items, SHOWN.files, file_count),
  };
}

function tests({ tests_added: added, tests_removed: removed, files }: RunEvidence): Omit<EvidenceSection, 'heading'> {
  const listed = (mark: string, { names, count }: typeof added, tone: Tone): EvidenceItem[] =>
    some(
      names.map((name) => item(mark, name, tone)),
      SHOWN.tests,
      count,
    );
  return {
    summary: files.length > 0 ? `${added.count} added, ${removed.count} removed` : '',
    items: [...listed('removed', removed, 'warning'), ...listed('added', added, 'plain')],
  };
}

function gates({ gates, guard_pass }: RunEvidence, guard: RunRecord['guard']): EvidenceItem[] {
  const went = (outcome: string, text: string): EvidenceItem =>
    item(outcome, text, outcome === 'PASS' ? 'good' : 'bad');
  return [
    ...gates.map(({ gate, outcome, tests }) => went(outcome, tests ? `${gate}: ${describeCounts(tests)}` : gate)),
    ...(guard_pass && guard ? [went(guard_pass, `guard pass, with these as they were: ${nameJudges(guard)}`)] : []),
  ];
}

/** The evidence in words, for the terminal, the console and the pull request alike. What has nothing to say is left out. */
export function evidenceSections({ evidence, guard }: Pick<RunRecord, 'evidence' | 'guard'>): EvidenceSection[] {
  if (!evidence) return [];
  return [
    { heading: 'Findings', summary: '', items: findings(evidence) },
    { heading: 'Spec', ...spec(evidence) },
    { heading: 'Files', ...files(evidence) },
    { heading: 'Tests', ...tests(evidence) },
    { heading: 'Gates', summary: '', items: gates(evidence, guard) },
    { heading: 'Not checked', summary: '', items: evidence.not_checked.map((text) => item('', text, 'warning')) },
  ].filter(({ summary, items }) => summary || items.length > 0);
}

/** A section's items as plain lines, with their marks in a column. */
export function evidenceLines({ items }: EvidenceSection): { text: string; tone: Tone }[] {
  const width = Math.max(...items.map(({ mark }) => mark.length));
  return items.map(({ mark, text, tone }) => ({ text: width > 0 ? `${mark.padEnd(width)}  ${text}` : text, tone }));
}

/** `$0.50, of which the review $0.10 (20%)` */
export function costWithReview({ cost_dollars, evidence }: Pick<RunRecord, 'cost_dollars' | 'evidence'>): string {
  const review = evidence?.review_dollars;
  const share = review
    ? `, of which the review ${formatDollars(review)} (${Math.round((100 * review) / cost_dollars)}%)`
    : '';
  return formatDollars(cost_dollars) + share;
}

/** Whether the evidence is all there is to say of how the gates ended. Otherwise it is about an earlier commit. */
export const isJudged = ({ status, evidence }: RunRecord): boolean =>
  evidence !== null && (status === 'COMPLETED' || status === 'NEEDS_REVIEW');

/** The same sections for a run's own page. A resume that has no verdict must not seem to have the gates of the last one. */
export function sectionsOfRun(record: RunRecord): EvidenceSection[] {
  const sections = evidenceSections(record);
  if (!record.evidence || !record.commit || isJudged(record)) return sections;
  const summary = `what follows is about ${short(record.commit)}, which is on the branch`;
  return [{ heading: 'Earlier work', summary, items: [] }, ...sections.filter(({ heading }) => heading !== 'Gates')];
}
