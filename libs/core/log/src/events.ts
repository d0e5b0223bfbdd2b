import { z } from 'zod';
import { callEvents } from './events/calls';
import { conversationEvents } from './events/conversation';
import { deliveryEvents } from './events/delivery';
import { inboxEvents } from './events/inbox';
import { lifecycleEvents } from './events/lifecycle';
import { moneyEvents } from './events/money';
import { outsideEvents } from './events/outside';
import { sideEvents } from './events/side';
import { updateEvents } from './events/update';
import { verificationEvents } from './events/verification';
import { workspaceEvents } from './events/workspace';

/** The events by the slice of a run's state that they are about. */
export const eventGroups = {
  lifecycle: lifecycleEvents,
  workspace: workspaceEvents,
  inbox: inboxEvents,
  conversation: conversationEvents,
  calls: callEvents,
  side: sideEvents,
  outside: outsideEvents,
  money: moneyEvents,
  verification: verificationEvents,
  delivery: deliveryEvents,
  update: updateEvents,
};

type EventSchema = (typeof eventGroups)[keyof typeof eventGroups][number];

/** An event as it is stored, without its envelope. */
export const EventBody = z.discriminatedUnion(
  'type',
  Object.values(eventGroups).flat() as [EventSchema, ...EventSchema[]],
);
export type EventBody = z.infer<typeof EventBody>;
export type EventType = EventBody['type'];
export type EventData<Type extends EventType> = Extract<EventBody, { type: Type }>['data'];

/** All that a fold needs of an event. */
export type DatedEvent = EventBody & { at: string };

/** The original's events that a fork has copied into its own log. */
export const inheritedEvents = ({ events }: EventData<'run_forked'>): DatedEvent[] =>
  events.map((event) => ({ ...EventBody.parse(event), at: event.at }));
