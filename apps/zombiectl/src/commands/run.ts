import { randomUUID } from 'node:crypto';
import { findRepo, isRemote } from '@zombie/checkout';
import { BadInput, messageOf, type Source } from '@zombie/contracts';
import { Api } from '../client/api';
import { promiseBranch, uploadBase } from '../client/local-repo';
import { note } from '../display/output';
import { EXIT } from '../exit-codes';
import type { Settings } from '../settings';
import { actorOf, printRecord } from './common';
import { follow, report, type Outcome } from './follow';
import { readRunInput, type RunInput, type RunOptions } from './run-input';
import { onInterrupt } from './signals';

export async function startRun(settings: Settings, { body, repo, base }: RunInput, detach = false): Promise<Outcome> {
  const local = isRemote(repo) ? undefined : await findRepo(repo);
  const actor = actorOf(settings);
  return Api.use(settings, body.check ? 'work' : 'model', async (api) => {
    if (detach && !(await api.link.isServer())) {
      throw new BadInput('--detach needs a server to carry the run on. Start "zombiectl up", or leave out --detach.');
    }
    const source: Source = local ? await uploadBase(api, local, base) : { kind: 'remote', url: repo, ref: base };
    const submitted = api.submit({
      ...body,
      source,
      actor,
      default_model: settings.defaultModel,
      event_id: randomUUID(),
    });
    using _ = onInterrupt(() => {
      note('Cancelling the run. Ctrl-C again leaves at once.');
      submitted.then(({ id }) => api.cancel(id, actor)).catch((error: unknown) => note(messageOf(error)));
    });
    const record = await submitted;
    if (local && !body.check) await promiseBranch(settings, record.id, local);
    if (detach) return { record };
    return await follow(settings, api, record.id);
  });
}

export async function run(settings: Settings, options: RunOptions): Promise<number> {
  const outcome = await startRun(settings, await readRunInput(options), options.detach);
  if (!options.detach) return report(outcome, options);
  printRecord(outcome.record, options);
  note(`Follow it with: zombiectl run wait ${outcome.record.id}`);
  return EXIT.success;
}
