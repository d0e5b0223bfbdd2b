export { ask, askAgain, ThreadWork } from './tasks';
export { addEntry, entryIdOf, Thread, threadAt, ThreadRef, Threads, type StoredEntry } from './threads';
