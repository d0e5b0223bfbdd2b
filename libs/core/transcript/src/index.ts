export { keptBlocks, stopOf, withoutThinking, type Transcript } from './v2';
export type { HashedRequest } from './version';
export { currentTranscript, rebuildRequest, RecordedRequests, TRANSCRIPT_VERSION } from './versions';
export { API_FIELDS, bodyOf, frameOf, lastRelayed, RelayedRequests, type Pieces } from './relayed';
export { seenBy, swapped } from './two-models';
