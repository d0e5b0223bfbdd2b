export { ensureProgram } from './fetch-program';
export { findProgram } from './find-program';
export { tryLock } from './lock';
export { startNats } from './nats';
export type { Program } from './programs';
