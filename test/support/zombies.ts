import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MessageAccepted, ReceiptPage, ZombieStatus, type ReceiptView } from '@zombie/api';
import { RunRecord } from '@zombie/contracts';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import type { Installation } from './installation';
import { eventually } from './processes';
import { scratch } from './repo';

/** A bundle's folder. `settings` go under x-usezombie, over an api trigger, no tools and $50 a day. */
export function createBundle(name: string, settings: Record<string, unknown> = {}, instructions = 'Do the task.') {
  const defaults = {
    ...(!settings.trigger && { triggers: [{ type: 'api' }] }),
    tools: [],
    budget: { daily_dollars: 50 },
  };
  return scratch({
    'SKILL.md': `---\nname: ${name}\ndescription: For tests.\nversion: 1.0.0\n---\n\n${instructions}\n`,
    'TRIGGER.md': `---\n${stringify({ name, 'x-usezombie': { ...defaults, ...settings } })}---\n`,
  });
}

export const bundleFiles = (dir: string) => ({
  skill: readFileSync(join(dir, 'SKILL.md'), 'utf8'),
  trigger: readFileSync(join(dir, 'TRIGGER.md'), 'utf8'),
});

// All that follows goes over HTTP, so it needs a running server.

export const post = (zr: Installation, path: string, body: object = {}) =>
  zr.http(path, { method: 'POST', body: JSON.stringify(body) });

async function answer(request: Promise<Response>, status = 200) {
  const response = await request;
  const text = await response.text();
  expect(response.status, text).toBe(status);
  return JSON.parse(text);
}

export const install = async (zr: Installation, dir: string, set?: Record<string, string>) =>
  ZombieStatus.parse(await answer(post(zr, '/v1/zombies', { ...bundleFiles(dir), set }), 201));

export const statusOf = async (zr: Installation, zombie: string) =>
  ZombieStatus.parse(await answer(zr.http(`/v1/zombies/${zombie}`)));

export const change = async (zr: Installation, zombie: string, what: 'stop' | 'resume' | 'kill') =>
  ZombieStatus.parse(await answer(post(zr, `/v1/zombies/${zombie}/${what}`)));

/** Resolves to the run's id. */
export const steer = async (zr: Installation, zombie: string, message: string, more: object = {}) =>
  MessageAccepted.parse(await answer(post(zr, `/v1/zombies/${zombie}/messages`, { message, ...more }), 202)).run_id;

/** All of a zombie's receipts, oldest first. */
export async function receipts(zr: Installation, zombie: string) {
  const all: ReceiptView[] = [];
  for (let more = ''; ;) {
    const page = ReceiptPage.parse(await answer(zr.http(`/v1/zombies/${zombie}/events?limit=1000${more}`)));
    all.push(...page.items);
    if (page.next_cursor === null) return all.reverse();
    more = `&cursor=${page.next_cursor}`;
  }
}

export const recordOf = async (zr: Installation, run: string) =>
  RunRecord.parse(await answer(zr.http(`/v1/runs/${run}`)));

/** Waits for a run to end. Asking at the usual pace would take a tenth of a core. */
export const ended = (zr: Installation, run: string) =>
  eventually(async () => {
    const record = await recordOf(zr, run);
    expect(record.ended_at, `${run} is ${record.status}`).not.toBeNull();
    return record;
  }, 200);

/** Waits until the zombie has accepted at least `count` triggers and their runs have ended. Oldest first. */
export async function endedRuns(zr: Installation, zombie: string, count = 1) {
  const runs = await eventually(async () => {
    const accepted = (await receipts(zr, zombie)).filter(({ outcome }) => outcome === 'accepted');
    expect(accepted.length).toBeGreaterThanOrEqual(count);
    return accepted.map(({ run_id }) => run_id!);
  });
  const records: RunRecord[] = [];
  for (const run of runs) records.push(await ended(zr, run));
  return records;
}
