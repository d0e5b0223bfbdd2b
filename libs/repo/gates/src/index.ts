export { checkGates, runGate } from './gate';
export { runSetup } from './setup';
export type { Verdict } from './verdict';
