export { Cache } from './cache';
export { RunCache, type Builds } from './run-cache';
export type { KeptResult } from './results';
export { examineToolchain } from './toolchain';
