import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { startGitServer } from '../support/git-server';
import { createRepo, git, makefile } from '../support/repo';
import { fromGithub, SECRET } from '../support/webhooks';
import { bundleFiles, createBundle } from '../support/zombies';
import type { Client } from './client';
import { deal, type Dice } from './dice';

/** Each kind of run has a zombie of its name. These are their shares. */
const KINDS = { webhook: 19, steer: 14, nats: 18, write: 16, long: 10, repo: 7, tight: 10, cancel: 6 };
export type Kind = keyof typeof KINDS;
export const ZOMBIES = Object.keys(KINDS) as Kind[];

/** A trigger that was accepted. */
export interface Task {
  kind: Kind;
  mark: string;
  /** The run that each of its answers named. NATS names none. */
  runs: string[];
  /** A message that was sent into the run, and whether that was accepted. */
  message?: { mark: string; isAccepted: boolean };
  /** Of two who approved the run's call at once, those who were told that their decision stands. */
  approvers?: string[];
}

/** A remote whose test fails until work.txt is mended, and tells the outside each time that it starts. */
export async function startRemote(origin: string) {
  const test = [
    `curl -sS ${origin}/gates/$$(tr ' ' / < work.txt)`,
    'sleep 0.7',
    'grep -q good work.txt || { echo work.txt needs mending; false; }',
  ].join('; ');
  const server = await startGitServer();
  const dir = server.add('shop', createRepo({ Makefile: makefile({ test }), 'work.txt': 'base good\n' }));
  git(dir, 'config', 'core.logAllRefUpdates', 'true');
  return { dir, url: server.urlOf('shop') };
}

export async function installZombies(client: Client, runs: number, origin: string, repoUrl: string) {
  const network = { allow: [origin] };
  const settings: Partial<Record<Kind, object>> = {
    webhook: { triggers: [{ type: 'webhook', source: 'github', signature: { secret_ref: 'hook' } }] },
    write: { tools: ['http_request'], network, approvals: [{ tool: 'http_request', method: 'PUT' }] },
    long: { concurrency: 3 },
    repo: { tools: ['write_file', 'shell'], network, repo: { url: repoUrl }, concurrency: 6 },
    // A run costs some 3.5 cents, so this pays for about two in three.
    tight: { budget: { daily_dollars: Math.max(0.06, runs * 0.0024), run_dollars: 0.08 } },
  };
  await client.http('PUT', '/v1/credentials/hook', { fields: { webhook_secret: SECRET }, force: true });
  const install = async (kind: Kind) => {
    const bundle = createBundle(kind, { concurrency: 8, model: 'claude-sonnet-5-6', ...settings[kind] });
    const { status, text } = await client.http('POST', '/v1/zombies', bundleFiles(bundle));
    expect(status, text).toBe(201);
  };
  await Promise.all(ZOMBIES.map(install));
}

async function trigger(client: Client, kind: Kind, mark: string): Promise<string[]> {
  if (kind === 'nats') return client.publish(kind, { event_id: mark }).then(() => []);
  const hook = fromGithub('issues', { action: 'opened', issue: { title: mark } });
  const { status, text, body } = await (kind === 'webhook'
    ? client.http('POST', `/v1/webhooks/${kind}`, hook.body, hook.headers)
    : client.http('POST', `/v1/zombies/${kind}/messages`, { message: mark, event_id: mark }));
  expect(status, text).toBeLessThan(300);
  return [body.run_id];
}

const ASK_MS = 200_000;

async function approveTwice(client: Client, run: string): Promise<string[]> {
  const id = `${run.replace('run', 'apr')}_1`;
  const deadline = Date.now() + ASK_MS;
  while (Date.now() < deadline && (await client.http('GET', `/v1/approvals/${id}`)).status === 404) await sleep(500);
  const approve = (actor: string) => client.http('POST', `/v1/approvals/${id}/approve`, { actor, event_id: actor });
  const answers = await Promise.all(['ana', 'bea'].map(approve));
  return answers.filter(({ status }) => status === 200).map(({ body }) => body.decided_by);
}

async function send(client: Client, dice: Dice, kind: Kind, number: number): Promise<Task> {
  const mark = `task-${kind}-${number}`;
  const after = (most: number) => sleep(most * dice('after', mark));
  const isSentTwice = kind === 'nats' || dice('twice', mark) < 0.3;
  const again = isSentTwice ? after(2000).then(() => trigger(client, kind, mark)) : [];
  const runs = await trigger(client, kind, mark);
  let message: Task['message'];
  if (kind === 'cancel') {
    await after(3000);
    const { status, text } = await client.http('POST', `/v1/runs/${runs[0]}/cancel`, {});
    expect(status, text).toBe(202);
  } else if (kind === 'steer') {
    await after(1500);
    const mark = `task-message-${number}`;
    const { status } = await client.http('POST', `/v1/runs/${runs[0]}/messages`, { message: mark, event_id: mark });
    message = { mark, isAccepted: status === 202 };
  }
  const approvers = kind === 'write' ? await approveTwice(client, runs[0]!) : undefined;
  return { kind, mark, runs: [...runs, ...(await again)], message, approvers };
}

/** Sends `count` triggers evenly over `spanMs`, and resolves once all have been accepted and their calls approved. */
export const sendTasks = (client: Client, dice: Dice, count: number, spanMs: number) =>
  Promise.all(
    deal(dice, KINDS, count).map((kind, number) =>
      sleep((number * spanMs) / count).then(() => send(client, dice, kind, number)),
    ),
  );
