export { blobsOf } from './blob-refs';
export type { BlobSource, RunLog } from './run-log';
