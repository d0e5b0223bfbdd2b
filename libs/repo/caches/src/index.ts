export { Cache } from './cache';
export { RunCache, type Builds } from './run-cache';
export type { KeptResult } from './results';
export { changedInputs } from './setup-inputs';
export { examineToolchain } from './toolchain';
