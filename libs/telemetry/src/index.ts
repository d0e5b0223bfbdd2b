export { createLog, type Log } from './log';
export { traceparentFor } from './traceparent';
