export { ask, askAgain, ThreadWork } from './tasks';
export { addEntry, Thread, threadAt, ThreadRef, Threads, type StoredEntry } from './threads';
