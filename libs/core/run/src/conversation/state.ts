import type { ModelSpec } from '@zombie/contracts';
import type { EventData, FailureLabel } from '@zombie/log';
import type { Transcript } from '@zombie/transcript';
import { present } from '../present';
import type { Finish } from './finish';

/** One conversation with the model, or its part after a resume. Its messages are in the transcript. */
export interface Stage {
  number: number;
  /** An upper bound on the tokens in the next request. */
  inputBound: number;
  /** The size of the last prompt, as the provider reported it. */
  promptTokens: number;
  replies: number;
  /** Failed requests since the last reply, and the last of them until its retry begins. */
  failedAttempts: number;
  retryAfter: (EventData<'model_failed'> & { at: string }) | null;
  /** Those of the failures that count towards giving up. */
  strikes: number;
  /** Requests up to this one were under way at the last failure that counted, and fail with it. */
  countedThrough: number;
  /** Cut-off or malformed replies in a row. */
  unusableReplies: number;
  /** Why the last reply was of no use, until the agent has been told. */
  unusable: 'truncated' | 'malformed' | null;
  /** The agent says that it is done, so verification has its turn. */
  answered: boolean;
  /** Replies in a row that made no call. */
  plainReplies: number;
  /** Calls that count towards the context knobs, and that count when each reminder was last given. */
  counted: number;
  reminded: { snapshot: number; checkpoint: number };
  /** The enforced checkpoint: the agent has been `asked`, or its one turn is `over`. */
  demand: 'none' | 'asked' | 'over';
  /** What the agent gave `stage_checkpoint`. */
  summary: string | null;
  overflowed: boolean;
}

/** The chain of stages, and what the agent has said. */
export interface Conversation {
  stage: Stage | null;
  /** The last closed stage and its model, if a resume could go on with its conversation. */
  left: { stage: Stage; model: string } | null;
  closedStages: readonly EventData<'stage_ended'>[];
  /** Stages that count for nothing, since the run was resumed after them. */
  stagesBefore: number;
  checkpoint: EventData<'checkpoint_saved'> | null;
  /** What the agent last stored in memory. */
  findings: string | null;
  /** Folders with rules of their own: those that its calls named, and those whose rules are in its conversation. */
  folders: { named: readonly string[]; told: readonly string[] };
  answer: string | null;
  /** Its last word on how the work ended. What a later call leaves out, such as the title, stays. */
  finish: Finish | null;
  /** Why the model cannot go on, if it cannot. */
  problem: { label: Extract<FailureLabel, `model_${string}` | 'agent_failed'>; message: string } | null;
}

export const MAX_CONTINUATIONS = 10;

interface Having {
  conversation: Conversation;
}

export const openStage = ({ conversation }: Having): Stage => present(conversation.stage, 'open stage');

/** The stages since the run began, or was last resumed. */
export const currentStages = ({ conversation }: Having): Conversation['closedStages'] =>
  conversation.closedStages.slice(conversation.stagesBefore);

/** Below zero, the chain is at its end. */
export const continuationsLeft = (state: Having): number =>
  MAX_CONTINUATIONS - currentStages(state).filter(({ ended }) => ended === 'context_full').length;

/** The model that is asked next, in the conversation which is under way. */
export const modelOf = ({ transcript }: { transcript: Transcript }): ModelSpec => present(transcript.model, 'agent');
