import { BadInput, RunStatus } from '@zombie/contracts';
import { noteMissingBranch } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import { accessProblem } from '@zombie/models';
import { EXIT, note, print, printJson, printPatch } from '@zombie/terminal';
import { Api } from '../client/api';
import { listLines, printRecord } from '../display/record';
import { withBaseAsItIs } from './base-moved';
import { actorOf, readRun, runIdOf, type CommonOptions } from './common';
import { collect, follow, report } from './follow';

export async function status(settings: Settings, id: string, options: CommonOptions): Promise<number> {
  const run = runIdOf(id);
  const { record, idle } = await readRun(settings, async (api) => ({
    record: await api.record(run),
    idle: api.link.isHost,
  }));
  printRecord(await withBaseAsItIs(record), options);
  if (idle && !record.ended_at && !record.approval) {
    note(
      `Nothing is working on it now. "zombiectl run wait ${run}" carries it on, and "zombiectl run cancel ${run}" ends it.`,
    );
  }
  await noteMissingBranch(settings, record);
  return EXIT.success;
}

export async function wait(
  settings: Settings,
  id: string,
  options: CommonOptions & { repo?: string },
): Promise<number> {
  const run = runIdOf(id);
  // Only a run that has not ended is a reason to start work.
  const seen = await Api.use(settings, 'read', async (api) => {
    const record = await api.record(run);
    return record.ended_at ? collect(settings, api, record, options.repo) : { record };
  });
  if (seen.record.ended_at) return report(seen, options);
  const { model } = seen.record;
  const need = model ? 'progress' : 'work';
  // The other provider's key would leave the run waiting for ever.
  const modelAccess = model && accessProblem(settings.modelAccess, model) ? undefined : settings.modelAccess;
  return report(
    await Api.use({ ...settings, modelAccess, adopts: run }, need, (api) => follow(settings, api, run, options.repo)),
    options,
  );
}

export async function cancel(settings: Settings, id: string, options: CommonOptions): Promise<number> {
  const run = runIdOf(id);
  // The cancel is on disk before any worker starts, so the run gets no further.
  let record = await Api.use(settings, 'read', (api) =>
    api.call('cancelRun', { params: { run }, body: { actor: actorOf(settings) } }),
  );
  if (record.ended_at) note('The run had already ended.');
  else {
    record = await Api.use(settings, 'work', async (api) => {
      await api.follow(run, () => undefined);
      return api.record(run);
    });
  }
  printRecord(record, options);
  await noteMissingBranch(settings, record);
  return EXIT.success;
}

export async function diff(settings: Settings, id: string, { json }: CommonOptions): Promise<number> {
  const run = runIdOf(id);
  const patch = await readRun(settings, (api) => api.diff(run));
  if (json) printJson({ id: run, diff: patch.toString() }, 2);
  else if (patch.length === 0) note('The run has changed nothing.');
  else printPatch(patch);
  return EXIT.success;
}

export interface ListOptions extends CommonOptions {
  zombie?: string;
  status?: string;
  limit?: string;
  cursor?: string;
}

export async function list(settings: Settings, { json, ...query }: ListOptions): Promise<number> {
  const status = query.status?.toUpperCase();
  if (status !== undefined && !RunStatus.safeParse(status).success) {
    throw new BadInput(`--status ${query.status}: use one of ${RunStatus.options.join(', ')}.`);
  }
  const page = await Api.use(settings, 'read', (api) => api.call('listRuns', { query: { ...query, status } }));
  if (json) printJson(page, 2);
  else if (page.items.length === 0) note('No runs.');
  else print(listLines(page.items));
  if (!json && page.next_cursor) note(`For older runs, add: --cursor ${page.next_cursor}`);
  return EXIT.success;
}
