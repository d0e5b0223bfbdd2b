import { formatDollars } from '@zombie/budget';
import { describeCounts, describeOutage, describeUnrecorded, WAITS_FOR_DISK, type RunRecord } from '@zombie/contracts';
import {
  costWithReview,
  describeBaseMoved,
  evidenceLines,
  sectionsOfRun,
  flakyGates,
  gateSummary,
  isJudged,
  lastLines,
  messageLine,
  STATUS_TONES,
  statusWithLabel,
  UNREAD_HEADING,
  unreadMessages,
  updateCommand,
} from '@zombie/narrate';
import { foldPassingLines, listFailures, nameJudges } from '@zombie/run';
import { headedTable, indented, print, printJson, table, type Line } from '@zombie/terminal';
import { callLines } from './approval';

const OUTPUT_LINES = 40;
const LINES_BESIDE_TESTS = 10;

function failureHeading({ gate_failure, review, model }: RunRecord): string {
  if (review && !gate_failure) return `Gate that fails in the guard pass: ${review.gate}`;
  if (!gate_failure) return 'Failed set-up';
  return `Failed gate: ${gate_failure.gate}${model ? `, repair attempts: ${gate_failure.repair_attempts}` : ''}`;
}

function failureLines(record: RunRecord): Line[] {
  const output = record.gate_failure ?? (record.status === 'COMPLETED' ? null : record.review) ?? record.setup_failure;
  if (!output) return [];
  const base = record.baselines.find(({ gate, outcome }) => gate === record.gate_failure?.gate && outcome === 'FAIL');
  const { tests } = record.gate_failure ?? record.review ?? {};
  const failures = tests ? listFailures(tests, 10, 8) : '';
  const shown = (text: string): string =>
    lastLines(foldPassingLines(text), failures ? LINES_BESIDE_TESTS : OUTPUT_LINES);
  const parts = {
    'Last stdout': output.stdout,
    'Last stderr': output.stderr,
    'New since the base': base?.new_output ?? '',
  };
  // Of the guard pass, a person needs to know which old tests the change contradicts.
  const isSaid = failures !== '' && output === record.review;
  return [
    { text: `\n${failureHeading(record)}`, tone: 'strong' },
    ...(tests ? [{ text: `Tests: ${describeCounts(tests)}${failures && `\n${indented(failures, 2)}`}` }] : []),
    ...Object.entries(parts)
      .filter(([, text]) => !isSaid && text.trim() !== '')
      .map(([name, text]) => ({ text: `${name}:\n${indented(shown(text), 2)}` })),
  ];
}

function unreadLines(record: RunRecord): Line[] {
  const lines = unreadMessages(record).map((message) => ({ text: `  ${messageLine(message)}` }));
  return lines.length > 0 ? [{ text: `\n${UNREAD_HEADING}:`, tone: 'warning' }, ...lines] : [];
}

const shownEvidence = (record: RunRecord): Line[] =>
  sectionsOfRun(record).flatMap((section, index): Line[] => [
    { text: `${index === 0 ? '\n' : ''}${section.heading}: ${section.summary}`.trimEnd(), tone: 'strong' },
    ...evidenceLines(section).map(({ text, tone }) => ({ text: `  ${text}`, tone })),
  ]);

function unrecordedLines({ unrecorded }: RunRecord): Line[] {
  if (unrecorded.length === 0) return [];
  const lines = unrecorded.map((item) => ({ text: `  ${describeUnrecorded(item)}` }));
  return [{ text: '\nWork that was not recorded:', tone: 'warning' }, ...lines];
}

function recordLines(record: RunRecord): Line[] {
  const { status, estimated_dollars, base_moved } = record;
  // Each earlier message of a thread has had a stage of its own.
  const stages = record.thread ? record.stages.slice(-1 - record.continuations) : record.stages;
  const estimated = estimated_dollars > 0 ? ` (${formatDollars(estimated_dollars)} of it a worst case)` : '';
  // The evidence has the findings, which are the first line of a verdict's message, and the gates as they ended.
  const judged = isJudged(record);
  const message = judged ? record.failure_message?.split('\n').slice(1).join('\n') : record.failure_message;
  const history = (summary: string): string => (judged && !summary.includes('FAIL') ? '' : summary);
  const facts = [
    ['Run', `${record.id}: ${record.title}`],
    ['Thread', record.thread ? [record.thread.id, record.thread.url].filter(Boolean).join(', ') : ''],
    ['Fork of', record.forked_from ? `${record.forked_from.run}, step ${record.forked_from.seq}` : ''],
    ['After', record.after ?? ''],
    ['Repo', record.repo?.location ?? ''],
    ['Package', record.repo?.package ?? ''],
    ['Branch', record.branch ?? ''],
    ['Pull request', record.pull_request ?? ''],
    ['Base', base_moved ? describeBaseMoved(base_moved) : ''],
    ['To merge it', base_moved && record.ended_at ? updateCommand(record.id) : ''],
    ['Gates', history(gateSummary(record))],
    ['On the base', record.model ? history(gateSummary(record, 'baseline')) : ''],
    ['Flaky', flakyGates(record)],
    ['Judge files', record.guard && !record.evidence ? nameJudges(record.guard) : ''],
    ['Guard pass', record.evidence ? '' : gateSummary(record, 'guard')],
    [
      'Stages',
      judged && stages.length === 1
        ? ''
        : stages.map(({ ended }) => ended ?? (status === 'RUNNING' ? 'running' : 'open')).join(', '),
    ],
    ['Agent', record.agent === 'builtin' ? '' : (record.agent ?? '')],
    ['Cost', record.model ? `${costWithReview(record)}${estimated} on ${record.model}` : ''],
  ].filter(([, value]) => value);
  return [
    { text: statusWithLabel(record), tone: STATUS_TONES[status] },
    ...(message ? [{ text: `${message.trimEnd()}\n` }] : []),
    ...(record.outage ? [{ text: `${describeOutage({ ...record.outage, model: record.model })}\n` }] : []),
    ...(record.waits_for_disk ? [{ text: `${WAITS_FOR_DISK}\n` }] : []),
    ...table(facts).map((text) => ({ text })),
    ...(record.approval ? [{ text: '\nIt waits for approval of:' }, ...callLines(record.approval)] : []),
    ...shownEvidence(record),
    ...failureLines(record),
    ...(record.review?.reason ? [{ text: `\nThe agent's reason:\n${indented(record.review.reason.trim(), 2)}` }] : []),
    ...unrecordedLines(record),
    ...unreadLines(record),
    ...(record.result ? [{ text: `\nThe agent's last answer:\n${indented(record.result.trim(), 2)}` }] : []),
  ];
}

export function listLines(records: readonly RunRecord[]): Line[] {
  const rows = records.map((record) => [
    record.id,
    statusWithLabel(record),
    record.zombie,
    formatDollars(record.cost_dollars),
    `${record.created_at.slice(0, 16).replace('T', ' ')}Z`,
    record.title,
  ]);
  return headedTable(['RUN', 'STATUS', 'ZOMBIE', 'COST', 'CREATED', 'TITLE'], rows);
}

export function printRecord(record: RunRecord, { json }: { json?: boolean }): void {
  if (json) printJson(record, 2);
  else print(recordLines(record));
}
