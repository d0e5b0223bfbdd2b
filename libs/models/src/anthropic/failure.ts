import type { APIError } from '@anthropic-ai/sdk';
import type { ModelFailure } from '@zombie/contracts';
import { quote, retryAfterMs } from '../server-errors';

/** An error in mid-stream has only a type, and means what the same type means as a status. */
const statusOfType = new Map<string | null, number>([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
]);

const fixes: Record<number, string> = {
  401: 'Check ANTHROPIC_API_KEY.',
  402: "Check the account's billing in the Claude Console.",
  403: 'Check that ANTHROPIC_API_KEY belongs to a workspace that may use this model.',
  404: "Check the model's id, and ANTHROPIC_BASE_URL if it is set: it should not end in /v1.",
};

function judge(status: number, { message, errorCode }: APIError): { cause: ModelFailure['cause']; fix?: string } {
  if (status === 413 || (status === 400 && /prompt is too long/i.test(message))) return { cause: 'overflow' };
  if (errorCode?.endsWith('spend_limit_reached')) {
    return {
      cause: 'permanent',
      fix: "Raise the account's spend limit in the Claude Console, or wait until it resets.",
    };
  }
  if (status >= 500 || [408, 409, 429].includes(status)) return { cause: 'transient' };
  const fix =
    status < 400
      ? 'Redirects are not followed, to keep the key safe. Set ANTHROPIC_BASE_URL to the final address.'
      : (fixes[status] ?? 'The same request would fail again: check the model, the profile and the account.');
  return { cause: 'permanent', fix };
}

/** An error that the API itself gave, as a status or in mid-stream. */
export function apiFailure(error: APIError, apiKey: string, now: number): ModelFailure {
  const { status } = error;
  const { cause, fix } = judge(status ?? statusOfType.get(error.type) ?? 500, error);
  const what = status === undefined ? 'failed in mid-reply:' : 'answered';
  const retry_after_ms = cause === 'transient' ? retryAfterMs(error.headers, now) : undefined;
  return {
    cause,
    message: `The Anthropic API ${what} ${quote(error.message, apiKey)}${fix ? `. ${fix}` : ''}`,
    ...(status !== undefined && { status }),
    ...(retry_after_ms !== undefined && { retry_after_ms }),
    maybe_billed: status === undefined,
  };
}
