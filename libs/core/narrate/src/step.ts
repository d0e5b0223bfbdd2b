import type { Approval } from '@zombie/contracts';
import type { RunEvent } from '@zombie/log';
import { between } from './format';
import { isWithin, lineOf, type Narration, type Tone } from './narration';
import type { EventInContext } from './narrator';

/** All that a timeline of lines needs of an event, for one that does not have the run's state. */
export interface Step {
  event: RunEvent;
  /** Null if it is not shown. */
  line: string | null;
  detail: string;
  tone?: Tone;
  elapsed_ms: number;
  in_stage: boolean;
  approval: Approval | null;
}

/** Whether someone who watches the run go by is told of it. */
export const isLive = ({ level, isForLater }: Narration): boolean => isWithin(level, 'bookkeeping') && !isForLater;

export const stepOf = ({ event, narration, after, isInStage }: EventInContext, isShown: boolean): Step => ({
  event,
  line: isShown ? lineOf(narration) : null,
  detail: narration.detail ?? '',
  tone: narration.tone,
  elapsed_ms: Math.max(0, between(after.lifecycle.resumed?.at ?? after.lifecycle.requestedAt, event.at)),
  in_stage: isInStage,
  approval: after.calls.approval,
});
