import type { Logger, LogLevel, WebAPICallError, WebClientOptions } from '@slack/web-api';
import { messageOf, PlaceError } from '@zombie/contracts';
import { proxiedFetch } from '@zombie/proxy';
import { z } from 'zod';

const TIMEOUT_MS = 20_000;
const RETRY_MS = 5000;

/** Slack's own failures, which come with the status 200. */
const PASSING = /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|team_added_to_org)$/;

const ADVICE: [RegExp, string][] = [
  [
    /^(invalid_auth|not_authed|token_(revoked|expired)|account_inactive)$/,
    'Enter the credential again, with new tokens.',
  ],
  [/^(not_in_channel|channel_not_found)$/, 'Invite the bot to the channel.'],
  [/^missing_scope$/, 'Add the scope to the Slack app, and install the app again.'],
];

/** Slack has said no, with a code such as `channel_not_found`. */
export class Refused extends PlaceError {
  constructor(
    readonly code: string,
    method: string,
    needed?: string,
  ) {
    const advice = ADVICE.find(([codes]) => codes.test(code))?.[1] ?? '';
    const message = `Slack answered ${method} with ${code}${needed ? ` (${needed})` : ''}. ${advice}`.trim();
    super(message, PASSING.test(code) ? RETRY_MS : undefined);
  }
}

/** For a `catch`, where these refusals are an answer. */
export const unless =
  (...codes: string[]) =>
  (error: unknown): undefined => {
    if (error instanceof Refused && codes.includes(error.code)) return undefined;
    throw error;
  };

const Refusal = z.object({ error: z.string().regex(/^\w{1,80}$/), needed: z.string().max(200).optional() });

/** The SDK's errors hold headers and bodies, so only a few words of them are kept. */
export function placeErrorOf(thrown: unknown, method: string): PlaceError {
  const error = Object(thrown) as WebAPICallError;
  if ('retryAfter' in error) return new PlaceError(`Slack limits the rate of ${method}.`, error.retryAfter * 1000);
  if ('statusCode' in error) return new PlaceError(`Slack answered ${method} with ${error.statusCode}.`, RETRY_MS);
  if (!('data' in error)) return new PlaceError(`Slack did not answer ${method}: ${messageOf(thrown)}`, RETRY_MS);
  const refusal = Refusal.safeParse(error.data).data;
  return refusal ? new Refused(refusal.error, method, refusal.needed) : unreadable(method);
}

const unreadable = (method: string): PlaceError =>
  new PlaceError(`Slack's answer to ${method} could not be read.`, RETRY_MS);

const nothing = (): void => undefined;

/** The SDKs would print to the console, with whole messages and the socket's ticket. */
export const silent: Logger = {
  debug: nothing,
  info: nothing,
  warn: nothing,
  error: nothing,
  setLevel: nothing,
  setName: nothing,
  getLevel: () => 'error' as LogLevel,
};

/** One attempt each, since a post that got no answer may have been made. */
export const clientOptions = (apiUrl: string, stop?: AbortSignal): WebClientOptions => ({
  slackApiUrl: apiUrl,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
  timeout: TIMEOUT_MS,
  fetch: (url, init) => {
    // A timeout that only `AbortSignal.any` refers to may be collected before it fires.
    init?.signal?.addEventListener('abort', nothing);
    const signal = AbortSignal.any([init?.signal, stop].filter((each) => each !== undefined));
    return proxiedFetch(String(url), { ...init, signal });
  },
});

/** Calls a method of the Web API. Every failure is a `PlaceError`. */
export type Call = <Answer>(
  method: string,
  args: Record<string, unknown>,
  answer: z.ZodType<Answer>,
) => Promise<Answer>;

export const callsWith =
  (apiUrl: string, token: string, stop?: AbortSignal): Call =>
  async (method, args, answer) => {
    const { WebClient } = await import('@slack/web-api');
    const client = new WebClient(token, { ...clientOptions(apiUrl, stop), logger: silent });
    const result = await client.apiCall(method, args).catch((error: unknown) => {
      throw placeErrorOf(error, method);
    });
    const parsed = answer.safeParse(result);
    if (!parsed.success) throw unreadable(method);
    return parsed.data;
  };
