export { EVENT_VERSION, EventEnvelope, EventPage, LogPage, RunEvent, Signature } from './envelope';
export { EventBody, eventGroups, inheritedEvents, type DatedEvent, type EventData, type EventType } from './events';
export type { Prompt } from './events/conversation';
export type { Steer } from './events/inbox';
export type { Ending } from './events/lifecycle';
export type { Relayed } from './events/outside';
export { failureKindOf, failureKinds, FailureLabel } from './failure-labels';
export { upcast, type CallOutcome, type CallResult, type CurrentData, type CurrentEvent } from './upcast';
