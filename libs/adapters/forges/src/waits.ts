import { retryAfterIn } from '@zombie/contracts';

const RETRIES = 4;
const MINUTE_MS = 60_000;

export interface Failure {
  /** Undefined when no answer came. */
  status: number | undefined;
  headers: Readonly<Record<string, string | number | undefined>>;
  message: string;
}

function limitedFor({ status, headers, message }: Failure, now: number): number | undefined {
  const [after, reset] = [retryAfterIn(headers['retry-after']?.toString(), now), Number(headers['x-ratelimit-reset'])];
  if (after !== undefined) return after;
  if (status !== 403 && status !== 429) return undefined;
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) return Math.max(0, reset * 1000 - now);
  return status === 429 || /rate limit|abuse detection/i.test(message) ? MINUTE_MS : undefined;
}

/** How long to wait after the failure with this number, from 1. Undefined when another try is of no use. */
export function waitAfter(failure: Failure, number: number, now: number): number | undefined {
  if (number > RETRIES) return undefined;
  const { status, message } = failure;
  // The next look finds the duplicate. A 2xx is a failure when its body was cut off.
  const mayPass = !status || status < 300 || status >= 500 || /pull request already exists/.test(message);
  return limitedFor(failure, now) ?? (mayPass ? 500 * 2 ** (number - 1) : undefined);
}
