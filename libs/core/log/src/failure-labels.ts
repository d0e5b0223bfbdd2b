import type { NotifyTopic, StageEnd } from '@zombie/contracts';
import { z } from 'zod';

export interface FailureKind {
  /** Its line in the reference. */
  meaning: string;
  /** What was asked for is at fault, so a command exits with 2 and not 1. */
  isBadInput?: true;
  /** The agent had finished, so a resume has to say what it is to do. */
  needsMessage?: true;
  /** How it ends an open stage, if not as `error`. */
  stageEnd?: StageEnd;
  /** The notification that it gives beside `failure`. */
  topic?: NotifyTopic;
}

const kinds = {
  repo_invalid: {
    meaning: 'The repo, its base or its settings cannot be used. No model was called.',
    isBadInput: true,
  },
  gate_missing: { meaning: 'A gate has no command that could run. No model was called.', isBadInput: true },
  setup_failed: { meaning: 'Set-up failed on the base. No model was called.' },
  sandbox_unavailable: { meaning: 'No sandbox could be started. No model was called.' },
  mcp_unavailable: { meaning: 'An MCP server did not give its tools. Resume the run once it does.' },
  agent_unavailable: { meaning: "The outside agent's program is not installed where the sandbox could find it." },
  agent_failed: { meaning: "The outside agent's program did not start, or kept ending with no answer." },
  gate_exhausted: { meaning: 'A gate failed with no repair left.', stageEnd: 'finished' },
  gate_failed: { meaning: '`run --check` found a failing gate.' },
  merge_conflict: { meaning: 'After an update, the agent left conflict markers twice.', stageEnd: 'finished' },
  no_changes: { meaning: "The gates passed, and the tree is the base's.", needsMessage: true },
  work_not_recorded: { meaning: 'The agent changed files, and none of that could be recorded.', needsMessage: true },
  chunk_chain_escalate_human: { meaning: 'The context filled an eleventh time.', topic: 'escalation' },
  agent_stuck: { meaning: 'The agent went on repeating a call or an error after a warning.' },
  budget_breach: { meaning: 'A cap left no room for the next request.', stageEnd: 'budget_breach', topic: 'breach' },
  timeout: { meaning: 'The run reached its time limit.' },
  model_error: { meaning: 'The provider refused the request itself, or its replies were of no use.' },
  model_refused: { meaning: 'The model declined the task.' },
  delivery_failed: { meaning: 'The push was rejected, or the pull request could not be opened.' },
  pull_request_closed: { meaning: "A resumed run's pull request is closed or merged. The resume called no model." },
  internal_error: { meaning: 'One step failed three times inside the runtime.' },
} satisfies Record<string, FailureKind>;

export type FailureLabel = keyof typeof kinds;
export const FailureLabel = z.enum(Object.keys(kinds) as [FailureLabel, ...FailureLabel[]]);

/** Every way in which a run can fail. A label that has been released stays, since stored runs have it. */
export const failureKinds: Readonly<Record<FailureLabel, FailureKind>> = kinds;

/** A record's label may be one of a newer server's. */
export const failureKindOf = (label: string | null): FailureKind | undefined =>
  label !== null && Object.hasOwn(kinds, label) ? kinds[label as FailureLabel] : undefined;
