import type { BlobRef, RunRequest } from '@zombie/contracts';
import type { EventData } from '@zombie/log';

/** The last that the gateway saw of the agent's own conversation. */
export interface LastSeen {
  kind: 'answer' | 'unfinished' | 'failure' | 'refusal';
  /** The answer, or what went wrong. */
  text: string;
  /** It is from a request with no tools, and counts only for an agent that makes no others. */
  isAside?: boolean;
}

/** One start of the agent's program. */
export interface Turn {
  number: number;
  replies: number;
  last: LastSeen | null;
  hasSaved?: boolean;
  /** The gateway was away for a time, which a program may not outlast. */
  wasInterrupted?: boolean;
  /** The last reply to call `finish` was a sub-agent's. */
  isHelperFinishing?: boolean;
  /** The agent has made other calls since its last `finish`. */
  hasGoneOn?: boolean;
}

/** An outside agent's program and its conversation, which it keeps in files of its own. */
export interface Outside {
  turns: number;
  turn: Turn | null;
  /** How often its checkout was made ready, and whether it is for the next turn. */
  preparations: number;
  isPrepared: boolean;
  sessionId: string | null;
  /** The last save of its conversation. */
  session: BlobRef | null;
  /** What that save lacks. A turn that gets no reply is not saved, so it is simply made again. */
  untold: readonly string[];
  /** How its last turn was cut short and the calls in doubt, until it has been told. */
  cutShort: (EventData<'agent_ended'> & { calls: readonly string[] }) | null;
  /** Turns in a row that it ended by itself with no answer. */
  fruitless: number;
}

/** Whether the conversation that is under way is an outside agent's. A reviewer's is always the runtime's own. */
export const isOutside = ({ request, side }: { request: RunRequest; side: { open: unknown } }): boolean =>
  request.profile.agent !== undefined && !side.open;
