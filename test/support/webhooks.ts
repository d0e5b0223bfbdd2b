import { execFile } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import type { Installation } from './installation';

export const SECRET = 'whsec_dGhlIHRlc3RzJyBvd24gc2lnbmluZyBrZXk=';

export interface Hook {
  body: string;
  headers?: Record<string, string>;
}

export const hmac = (text: string, secret = SECRET) => createHmac('sha256', secret).update(text).digest('hex');

export function fromGithub(event: string, payload: object | string, secret = SECRET) {
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const signature = `sha256=${hmac(body, secret)}`;
  return {
    body,
    headers: { 'x-github-event': event, 'x-github-delivery': randomUUID(), 'x-hub-signature-256': signature },
  };
}

/** A copy of GitHub's first published example of this event and action. */
export function githubExample(event: string, action?: string) {
  const all: { name: string; examples: { action?: string }[] }[] = createRequire(import.meta.url)(
    '@octokit/webhooks-examples',
  );
  const { examples } = all.find(({ name }) => name === event)!;
  return JSON.parse(JSON.stringify(examples.find((each) => each.action === action)));
}

export function failedWorkflow(changes: object = {}) {
  const payload = githubExample('workflow_run', 'completed');
  Object.assign(payload.workflow_run, { conclusion: 'failure', head_repository: payload.repository }, changes);
  return payload;
}

/** Stores SECRET as the webhook_secret of the credential `hook`. */
export async function addHookSecret(zr: Installation) {
  const body = JSON.stringify({ fields: { webhook_secret: SECRET } });
  expect((await zr.http('/v1/credentials/hook', { method: 'PUT', body })).ok).toBe(true);
}

export const hookUrl = (zr: Installation, path: string) =>
  `${JSON.parse(readFileSync(join(zr.home, 'connection.json'), 'utf8')).api_url}/v1/webhooks/${path}`;

const answerOf = (status: number, text: string) => ({ status, ...(text && JSON.parse(text)) });

/** The status, and the fields of the answer. No token is sent unless the hook has one. */
export async function deliver(zr: Installation, path: string, { body, headers }: Hook) {
  const response = await fetch(hookUrl(zr, path), {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json', ...headers },
  });
  return answerOf(response.status, await response.text());
}

/** The same through curl, whose own content type is a form's. */
export async function curl(zr: Installation, path: string, { body, headers = {} }: Hook) {
  const fields = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
  const args = ['-qsS', '-w', '%{http_code}', '--data-binary', '@-', ...fields, hookUrl(zr, path)];
  const running = promisify(execFile)('curl', args, { env: { PATH: process.env.PATH } });
  running.child.stdin!.end(body);
  const { stdout } = await running;
  return answerOf(Number(stdout.slice(-3)), stdout.slice(0, -3));
}
