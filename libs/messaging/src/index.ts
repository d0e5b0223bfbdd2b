export type { BlobStore } from './blob-store';
export { Bucket } from './bucket';
export { Bus } from './bus';
export type { Delivery, Disposition } from './queue-worker';
export { Unanswered } from './rpc';
export { CONTEXT, LOG, nestLogger, startService, withContext, type Service, type ServiceContext } from './service';
export type { Stored, Streams } from './streams';
export { RUN_ENDED } from './topology';
export { Answers, FromQueue } from './transport';
