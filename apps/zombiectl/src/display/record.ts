import { formatDollars } from '@zombie/budget';
import type { RunRecord } from '@zombie/contracts';
import { headedTable, indented, lastLines, table, type Line } from './output';

const OUTPUT_LINES = 40;

/** Each gate's executions in the gate loop: `lint FAIL PASS, test PASS`. */
function gateSummary({ gate_loops }: RunRecord): string {
  const loops = gate_loops.filter(({ purpose }) => purpose !== 'agent');
  const outcomes = (name: string): string[] => loops.filter(({ gate }) => gate === name).map(({ outcome }) => outcome);
  return [...new Set(loops.map(({ gate }) => gate))].map((name) => [name, ...outcomes(name)].join(' ')).join(', ');
}

function failureLines({ gate_failure, setup_failure, model }: RunRecord): Line[] {
  const output = gate_failure ?? setup_failure;
  if (!output) return [];
  const repairs = model ? `, repair attempts: ${gate_failure?.repair_attempts}` : '';
  const streams = (['stdout', 'stderr'] as const).filter((stream) => output[stream].trim() !== '');
  return [
    { text: gate_failure ? `\nFailed gate: ${gate_failure.gate}${repairs}` : '\nFailed set-up', tone: 'strong' },
    ...streams.map((stream) => ({ text: `Last ${stream}:\n${indented(lastLines(output[stream], OUTPUT_LINES), 2)}` })),
  ];
}

export function recordLines(record: RunRecord): Line[] {
  const { status, failure_label, estimated_dollars, stages } = record;
  const estimated = estimated_dollars > 0 ? ` (${formatDollars(estimated_dollars)} of it a worst case)` : '';
  const facts = [
    ['Run', `${record.id}: ${record.title}`],
    ['Repo', record.repo?.location ?? ''],
    ['Branch', record.branch ?? ''],
    ['Gates', gateSummary(record)],
    ['Stages', stages.map(({ ended }) => ended ?? 'running').join(', ')],
    ['Cost', record.model ? `${formatDollars(record.cost_dollars)}${estimated} on ${record.model}` : ''],
  ].filter(([, value]) => value);
  return [
    {
      text: `${status}${failure_label ? ` (${failure_label})` : ''}`,
      tone: status === 'COMPLETED' ? 'good' : record.ended_at ? 'bad' : 'strong',
    },
    ...(record.failure_message ? [{ text: `${record.failure_message.trimEnd()}\n` }] : []),
    ...table(facts).map((text) => ({ text })),
    ...failureLines(record),
    ...(record.result ? [{ text: `\nThe agent's last answer:\n${indented(record.result.trim(), 2)}` }] : []),
  ];
}

export function listLines(records: readonly RunRecord[]): Line[] {
  const rows = records.map((record) => [
    record.id,
    record.failure_label ? `${record.status} (${record.failure_label})` : record.status,
    record.zombie,
    formatDollars(record.cost_dollars),
    `${record.created_at.slice(0, 16).replace('T', ' ')}Z`,
    record.title,
  ]);
  return headedTable(['RUN', 'STATUS', 'ZOMBIE', 'COST', 'CREATED', 'TITLE'], rows);
}
