export { ensureProgram } from './ensure-program';
export { findProgram } from './find-program';
export { tryLock } from './lock';
export { startNats } from './nats';
export type { Program } from './programs';
