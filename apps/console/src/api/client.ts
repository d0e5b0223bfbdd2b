import { Problem } from '@zombie/contracts';
import type { z } from 'zod';
import { session, signInNotice } from './session';
import { createStore } from './store';

const READ_MS = 30_000;

/** A refusal by the server. Its message names the cause and the fix. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const isConnected = createStore(true);

interface Options {
  method?: 'POST' | 'DELETE';
  body?: object;
  signal?: AbortSignal;
  /** Instead of the session. */
  secret?: string;
}

function unreachable(): Error {
  isConnected.set(false);
  return new Error('The server does not answer. Check that it is running.');
}

export async function request(path: string, { method, body, signal, secret }: Options = {}): Promise<Response> {
  const bearer = secret ?? session.get()?.secret;
  const headers = { authorization: `Bearer ${bearer}`, ...(body && { 'content-type': 'application/json' }) };
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch((error: Error) => {
    throw error.name === 'AbortError' ? error : unreachable();
  });
  const problem = response.ok ? undefined : Problem.safeParse(await response.json().catch(() => null)).data;
  // A proxy has answered, or a server that is stopping.
  if (!response.ok && !problem) throw unreachable();
  isConnected.set(true);
  if (!problem) return response;
  if (problem.status === 401 && bearer === session.get()?.secret) {
    signInNotice.set('Your session has ended: it expired, its token was revoked or the server was started again.');
    session.set(null);
  }
  throw new ApiError(problem.status, problem.detail);
}

type Query = Record<string, string | number | null | undefined>;

export async function read<Value>(schema: z.ZodType<Value>, path: string, query: Query = {}): Promise<Value> {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const response = await request(`${path}?${new URLSearchParams(given)}`, { signal: AbortSignal.timeout(READ_MS) });
  return schema.parse(await response.json());
}

/** The actor counts only where the session's token has no name. */
export async function act<Value>(schema: z.ZodType<Value>, path: string, body: object = {}): Promise<Value> {
  const response = await request(path, { method: 'POST', body: { ...body, actor: session.get()?.name } });
  return schema.parse(await response.json());
}

/** For an order that must not be carried out twice. `randomUUID` is missing on a page without TLS. */
export const newEventId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');
