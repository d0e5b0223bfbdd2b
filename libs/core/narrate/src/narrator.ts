import { oneLine } from '@zombie/contracts';
import type { EventType, RunEvent } from '@zombie/log';
import { evolve, type RunState } from '@zombie/run';
import { calls } from './events/calls';
import { conversation } from './events/conversation';
import { delivery } from './events/delivery';
import { inbox } from './events/inbox';
import { lifecycle } from './events/lifecycle';
import { money } from './events/money';
import { outside } from './events/outside';
import { side } from './events/side';
import { update } from './events/update';
import { verification } from './events/verification';
import { workspace } from './events/workspace';
import { between, duration } from './format';
import { isWithin, type Narration, type Surroundings, type SurroundingState, type Wording } from './narration';
import { Subagents } from './subagents';

const wordings: { [Type in EventType]: Wording<Type> } = {
  ...lifecycle,
  ...workspace,
  ...inbox,
  ...conversation,
  ...calls,
  ...side,
  ...outside,
  ...money,
  ...verification,
  ...delivery,
  ...update,
};

function narrate({ type, data }: RunEvent, around: Surroundings): Narration {
  const wording = wordings[type] as ((data: unknown, around: Surroundings) => Narration) | undefined;
  if (wording) return wording(data, around);
  // An event of a later release.
  const subject = oneLine(JSON.stringify(data) ?? '', 200).replace(/^{}$/, '');
  return { headline: type.replaceAll('_', ' '), subject, topic: 'other', level: 'outline' };
}

export interface NarratedEvent {
  event: RunEvent;
  narration: Narration;
}

export interface EventInContext extends NarratedEvent, SurroundingState {
  /** The start of the work that this event ends. */
  start?: NarratedEvent;
  /** It neither opens nor closes a stage, and is inside one. */
  isInStage: boolean;
}

/** Puts a run's events into words, in order. It folds them with the function that ran them. */
export class Narrator {
  private readonly started = new Map<string, NarratedEvent>();
  private readonly subagents = new Subagents();
  private follows: string | undefined;

  /** With `state`, it goes on from there, and pairs no end with a start that came before. */
  constructor(private state?: RunState) {}

  tell(event: RunEvent): EventInContext {
    const after = evolve(this.state, event);
    const before = this.state ?? after;
    this.state = after;
    const number = this.subagents.of(event);
    const subagent = number ? `sub-agent ${number}` : undefined;
    const narration = narrate(event, { before, after, subagent, follows: this.follows });
    if (narration.level !== 'everything') this.follows = narration.starts;
    const { starts, ends = '', abandons = [] } = narration;
    const start = this.started.get(ends);
    for (const id of [ends, ...abandons]) this.started.delete(id);
    // Work that is started again takes the place of the attempt that was cut short.
    if (starts) this.started.set(starts, { event, narration });
    if (event.type === 'stage_ended' || event.type === 'run_ended') this.started.clear();
    const isInStage = Boolean(before.conversation.stage && after.conversation.stage);
    return { event, narration, start, before, after, isInStage };
  }

  /** The starts of all that is under way. */
  underWay(): RunEvent[] {
    return Array.from(this.started.values(), ({ event }) => event);
  }
}

/** A start and its end as one, for a view that rewrites the start's row. */
export const joined = (start: NarratedEvent, { event, narration }: NarratedEvent): Narration => ({
  ...narration,
  subject: narration.subject ?? start.narration.subject,
  figure: narration.figure ?? duration(between(start.event.at, event.at)),
  level: isWithin(start.narration.level, narration.level) ? start.narration.level : narration.level,
});
