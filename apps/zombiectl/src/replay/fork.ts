import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { parseBundle, readBundle } from '@zombie/bundle';
import { promiseBranch } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import { fingerprint } from '@zombie/models';
import { Api } from '../client/api';
import { actorOf, dollarsOf, type CommonOptions } from '../commands/common';
import { follow } from '../commands/follow';
import { cancelOnInterrupt, checkDetachable, reportStarted } from '../commands/starting';

export interface ForkOptions extends CommonOptions {
  model?: string;
  profile?: string;
  message?: string;
  budget?: string;
  repo?: string;
  detach?: boolean;
}

export async function fork(settings: Settings, from: string, at: number, options: ForkOptions): Promise<number> {
  const profile = options.profile === undefined ? undefined : await readBundle(options.profile);
  // Here a problem can name its file.
  if (profile) parseBundle(profile, options.profile);
  const actor = actorOf(settings);
  const order = {
    ...{ at, profile, actor, model: options.model || undefined, message: options.message },
    budget_dollars: options.budget === undefined ? undefined : dollarsOf(options.budget),
    key_id: fingerprint(settings.modelAccess) ?? undefined,
    attended: !options.detach,
    event_id: randomUUID(),
  };
  const outcome = await Api.use(settings, 'model', async (api) => {
    if (options.detach) await checkDetachable(api);
    const started = api.call('forkRun', { params: { run: from }, body: order });
    using _ = cancelOnInterrupt(api, async () => (await started).id, actor);
    const record = await started;
    if (record.repo?.kind === 'local')
      await promiseBranch(settings, record, resolve(options.repo ?? record.repo.location));
    return options.detach ? { record } : await follow(settings, api, record.id, options.repo);
  });
  return reportStarted(outcome, options);
}
