export { titleOf } from './branch';
export { resultRoom, windowOf } from './context';
export { handOffKey, textOf } from './conversation';
export { MAX_CONTINUATIONS, MAX_FAULTS } from './endings';
export {
  EVENT_VERSION,
  EventBody,
  EventPage,
  LogPage,
  RunEvent,
  type DatedEvent,
  type EventData,
  type EventType,
} from './events';
export { evolve } from './evolve';
export { FENCE_BYTES, fenced, page } from './excerpt';
export { joinedDelivery, MAX_JOINED_PAYLOADS, untoldFrom } from './inbox';
export { gateReport, howItFailed, openFailure, repairOf, type GateOutput, type NumberedLoop } from './gate-loop';
export { MAX_ATTEMPTS, retryDelayMs } from './model-problems';
export { nextStep } from './next-step';
export { modelEvent, shownResult, storedOutput } from './outcomes';
export { contextProblem, openingSections, RENDERER_VERSION, renderRequest, stageOpening, type Carried } from './prompt';
export { reportedFailure, toRecord } from './record';
export { openStage, present, treeOf, workspaceOf, type GateLoop, type RunState } from './state';
export type { HandOver, Step } from './steps';
export { gistOf, isUnsafeRequest, type PlainCall } from './tools';
