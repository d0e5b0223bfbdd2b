export { Background } from './background';
export type { BlobStore } from './blob-store';
export { Bucket } from './bucket';
export type { BucketCopy } from './bucket-copy';
export type { BucketStream } from './bucket-stream';
export { Bus } from './bus';
export { connectNats } from './connection';
export { isMalformed, tryAgain, type Disposition, type MessageContext } from './disposition';
export { unwrap } from './envelope';
export { Delayed, isOutage, isOutOfSpace, Unanswered } from './outage';
export { foreverEvery, retryDuringOutage } from './retry';
export { QueueWorker } from './queue-worker';
export type { StreamReader } from './reader';
export {
  CONTEXT,
  LOG,
  nestLogger,
  startService,
  withContext,
  type RunningService,
  type ServiceContext,
} from './service';
export { SetAside, type SetAsideWithBody } from './set-aside';
export type { Stored, Streams } from './streams';
export { OTHERS_BUCKETS, RUN_ENDED, RUN_PARKED, type QueueName } from './topology';
export { Answers, FromQueue } from './transport';
export { openAttemptCounts } from './message-attempts';
export { TRIGGER_PREFIX } from './trigger-queues';
