import { randomUUID } from 'node:crypto';
import { parseBundle } from '@zombie/bundle';
import { allDone, findRepo, gitIn, hookNotes, isRemote, ownCommitSettings } from '@zombie/checkout';
import { BadInput, type CommitSettings, type Source } from '@zombie/contracts';
import { NO_TOKEN, repoAt } from '@zombie/forges';
import { promiseBranch, uploadBase } from '@zombie/hosting/client/local-repo';
import { findUpstream } from '@zombie/hosting/client/upstream';
import { inHome, type Settings } from '@zombie/hosting/settings';
import { fingerprint } from '@zombie/models';
import { note } from '@zombie/terminal';
import type { Command } from 'commander';
import { Api } from '../client/api';
import { startingAfter } from './after';
import { actorOf } from './common';
import { follow, type FollowResult } from './follow';
import { readRunInput, type RunInput, type RunOptions } from './run-input';
import { taskIn } from './run-task';
import { cancelOnInterrupt, checkDetachable, reportStarted } from './starting';

/** Who the run's commits are by. The user hears of the hooks that they pass by. */
async function commitsIn(
  settings: Settings,
  clone: string | undefined,
  given: CommitSettings,
): Promise<CommitSettings> {
  const [commit, hooks] = await allDone([
    ownCommitSettings(clone, given, inHome(settings, 'signers')),
    clone ? hookNotes(gitIn(clone), clone) : Promise.resolve([]),
  ]);
  for (const line of hooks) note(line);
  return commit;
}

export async function startRun(
  settings: Settings,
  { body, repo, base, pictures = [], upstream: known }: RunInput,
  detach = false,
  /** Reads more of the ended run, while the services are still up. */
  onEnd?: (api: Api, run: string) => Promise<void>,
): Promise<FollowResult> {
  const local = isRemote(repo) ? undefined : await findRepo(repo);
  const delivery = body.profile && parseBundle(body.profile).profile.delivery;
  const proposes = !body.check && (body.pull_request ?? delivery?.pull_request);
  const upstream = local && proposes ? (known ?? (await findUpstream(local, base))) : undefined;
  const lacksToken = proposes && !delivery?.credential && !settings.github.token;
  const actor = actorOf(settings);
  return Api.use(settings, body.check ? 'work' : 'model', async (api) => {
    if (detach) await checkDetachable(api);
    if (lacksToken && repoAt(upstream?.url ?? repo, settings.github)) {
      await api.link.get();
      // Another process that runs the agent has a GITHUB_TOKEN of its own, or not.
      if (api.link.isHost) throw new BadInput(NO_TOKEN);
    }
    const sentAlong = Object.keys(body.flags?.settings_files ?? {});
    const [uploaded, commit] = await allDone([
      local ? uploadBase(settings, api, local, base, sentAlong) : Promise.resolve(undefined),
      body.check ? Promise.resolve(undefined) : commitsIn(settings, local, { ...delivery?.commit, ...body.commit }),
    ]);
    const source: Source = uploaded ? { ...uploaded, upstream } : { kind: 'remote', url: repo, ref: base };
    const attachments = await Promise.all(
      pictures.map(async ({ name, path }) => ({ name, ...(await api.upload(path)) })),
    );
    const submitted = api.call('startRun', {
      body: {
        ...body,
        ...(attachments.length > 0 && { attachments }),
        source,
        commit,
        actor,
        key_id: fingerprint(settings.modelAccess) ?? undefined,
        attended: !detach,
        default_model: settings.defaultModel,
        event_id: randomUUID(),
      },
    });
    using _ = cancelOnInterrupt(api, async () => (await submitted).id, actor);
    const record = await submitted;
    if (local && !body.check) await promiseBranch(settings, record, local);
    if (detach) return { record };
    const outcome = await follow(settings, api, record.id);
    await onEnd?.(api, record.id);
    return outcome;
  });
}

export async function run(settings: Settings, options: RunOptions, { args, commands }: Command): Promise<number> {
  const names = commands.map((command) => command.name());
  const input = await readRunInput({ ...options, task: taskIn(args, names) }, settings.github);
  return reportStarted(
    await startRun(settings, await startingAfter(settings, input, options), options.detach),
    options,
  );
}
