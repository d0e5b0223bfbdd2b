export { afterProblem } from './after';
export { describeBaseMoved, namePaths, updateCommand } from './base-moved';
export { targetOf } from './events/calls';
export * from './evidence';
export * from './format';
export { inferredLines } from './inferred';
export { isWithin, lineOf, type Level, type Narration, type Tone, type Topic } from './narration';
export { joined, Narrator, type EventInContext } from './narrator';
export * from './record';
