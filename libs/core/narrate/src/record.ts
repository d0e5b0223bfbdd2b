import { oneLine, type Approval, type GatePurpose, type RunRecord, type RunStatus } from '@zombie/contracts';
import { counted } from './format';
import type { Tone } from './narration';

export const STATUS_TONES: Readonly<Record<RunStatus, Tone>> = {
  QUEUED: 'strong',
  RUNNING: 'busy',
  WAITING: 'warning',
  COMPLETED: 'good',
  NEEDS_REVIEW: 'review',
  NEEDS_INPUT: 'warning',
  FAILED: 'bad',
  CANCELLED: 'strong',
};

/** `FAILED (gate_exhausted)` */
export const statusWithLabel = ({ status, failure_label }: { status: string; failure_label: string | null }): string =>
  failure_label ? `${status} (${failure_label})` : status;

/** `codex on openai/gpt-6.2-sol`. The built-in agent goes without saying. */
export const agentOnModel = ({ agent, model }: Pick<RunRecord, 'agent' | 'model'>): string =>
  agent && agent !== 'builtin' ? `${agent} on ${model}` : (model ?? '');

export const APPROVAL_TONES: Readonly<Record<Approval['status'], Tone>> = {
  pending: 'warning',
  approved: 'good',
  denied: 'bad',
  expired: 'warning',
  withdrawn: 'plain',
};

/** `denied by ana` */
export const approvalOutcome = ({
  status,
  decided_by,
}: Pick<Approval, 'status' | 'decided_by'>): { text: string; tone: Tone } => ({
  text: decided_by ? `${status} by ${decided_by}` : status,
  tone: APPROVAL_TONES[status],
});

/** The outcomes of each gate's executions for one purpose. By default that is the one that decides the run. */
function outcomesByGate(
  { gate_loops, model }: RunRecord,
  wanted: GatePurpose = model ? 'gate' : 'baseline',
): [string, string[]][] {
  const loops = gate_loops.filter(({ purpose, on_old_base }) => purpose === wanted && !on_old_base);
  const outcomes = (name: string): string[] => loops.filter(({ gate }) => gate === name).map(({ outcome }) => outcome);
  return [...new Set(loops.map(({ gate }) => gate))].map((name) => [name, outcomes(name)]);
}

/** `lint FAIL PASS, test PASS` */
export const gateSummary = (record: RunRecord, purpose?: GatePurpose): string =>
  outcomesByGate(record, purpose)
    .map((gate) => gate.flat().join(' '))
    .join(', ');

export interface GateStanding {
  gate: string;
  standing: 'failed' | 'in_review' | 'repaired' | 'passed';
  text: string;
  tone: Tone;
}

/** Each gate as it last went. */
export const gateStandings = (record: RunRecord): GateStanding[] =>
  outcomesByGate(record).map(([gate, outcomes]): GateStanding => {
    if (outcomes.at(-1) === 'FAIL') return { gate, standing: 'failed', text: 'failed', tone: 'bad' };
    if (gate === record.review?.gate)
      return { gate, standing: 'in_review', text: 'passed only with the changed judge files', tone: 'review' };
    const failures = outcomes.filter((outcome) => outcome === 'FAIL').length;
    return failures > 0
      ? { gate, standing: 'repaired', text: `passed after ${counted(failures, 'failure')}`, tone: 'good' }
      : { gate, standing: 'passed', text: 'passed', tone: 'good' };
  });

export const flakyGates = ({ flakes }: RunRecord): string => [...new Set(flakes.map(({ gate }) => gate))].join(', ');

/** Those of a run that still works are only not read yet. */
export const unreadMessages = ({ unread_messages, ended_at }: RunRecord): RunRecord['unread_messages'] =>
  ended_at ? unread_messages : [];

export const UNREAD_HEADING = 'The run ended before its agent read these messages';

export const messageLine = ({ actor, text }: { actor: string; text: string }): string =>
  `From ${actor}: ${oneLine(text, 200)}`;
