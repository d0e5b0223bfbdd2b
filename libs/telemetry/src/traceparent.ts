import { randomBytes } from 'node:crypto';
import { parseTraceParent } from '@opentelemetry/core';

/** A run's W3C `traceparent`: in the sender's trace if it named a valid one, else in a new trace. */
export function traceparentFor(incoming: string | undefined): string {
  const parent = incoming === undefined ? null : parseTraceParent(incoming);
  const traceId = parent?.traceId ?? randomBytes(16).toString('hex');
  const flags = (parent?.traceFlags ?? 1).toString(16).padStart(2, '0');
  return `00-${traceId}-${randomBytes(8).toString('hex')}-${flags}`;
}
