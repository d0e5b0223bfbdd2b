// What the driver of site.ts needs of a forge.
import type { Reply } from './github-call';
import type { Hub } from './github-server';
import type { ApiRequest } from './site-http';

export const OWNER = 'acme';
/** Boss is the administrator and zed the bot. Ana and Ben may write, Rita may read, and Sam is a stranger. */
export const LOGINS = ['boss', 'zed', 'ana', 'ben', 'rita', 'sam'] as const;
export type Login = (typeof LOGINS)[number];

/** Is given each API request of the bot. */
export type Watch = (request: ApiRequest, act: () => Promise<Reply>) => Promise<Reply | 'drop'>;

export interface Backend {
  origin: string;
  apiUrl: string;
  env: Record<string, string>;
  tokens: Record<string, string>;
  hub?: Hub;
  /** Gives the folder of the bare repo. */
  addRepo(name: string, from: string): Promise<string> | string;
  endJob(repo: string, commit: string, name: string, conclusion: 'success' | 'failure', log: string): unknown;
  check(): void;
  close(): Promise<void>;
}

/** `login` is the value of Authorization, or other headers. */
export const client = (root: string, login: string | object) => async (method: string, path: string, body?: object) => {
  const headers = {
    ...(typeof login === 'string' ? { authorization: login } : login),
    'content-type': 'application/json',
  };
  const response = await fetch(root + path, { method, headers, body: body && JSON.stringify(body) });
  const [{ status }, text] = [response, await response.text()];
  if (!response.ok) throw Object.assign(new Error(`${method} ${path} gave ${status}: ${text}`), { status });
  return JSON.parse(text || 'null');
};
