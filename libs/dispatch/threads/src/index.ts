export { ask, askAgain, ThreadWork } from './tasks';
export { addEntry, entryIdOf, Overtaken, Thread, threadAt, ThreadRef, Threads, type StoredEntry } from './threads';
export { audienceAfter, isAmong } from './audience';
export { reportIdentity, reportOf } from './report';
export { asksForBase, HISTORY_BYTES, orderIn, recalled, taskFor, wantsBase } from './task';
export { fitsInPost, reportPost, statusParts } from './wording';
export { intentOf, withOpening, wordsOf, type Intent, type Opening } from './intent';
export { openWatches, watchKey, watchWarnings, type Watch } from './watches';
