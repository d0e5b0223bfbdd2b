export { arrivalsOf, mapBatched, statusAfter, turnAt, zombiesWithRuns } from './arrivals';
export { asIndex, dropIndexes, INDEXES, openIndex, refuseHalfRestored, restoreMark } from './buckets';
export { Listing } from './listing';
export { enqueueWork, ensureSlots, rebuiltSlots } from './slots';
