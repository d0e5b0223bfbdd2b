import { Inject, Injectable } from '@nestjs/common';
import type { ZombieStatus } from '@zombie/api';
import { cronRpc, describeOutage, messageOf, rpc, WAITS_FOR_DISK, type Zombie } from '@zombie/contracts';
import { Bus, Unanswered } from '@zombie/messaging';
import { loadModel } from '@zombie/models';
import { watchWarnings } from '@zombie/threads';
import { Vault, WrongKey } from '@zombie/vault';
import { ZombieLines } from './lines';
import { OutageViews } from './outage-views';
import { SetAsideViews } from './set-aside-views';
import { VIEW_SETTINGS, type ViewSettings } from './settings';
import { warningsFor } from './warnings';

const QUICKLY = { timeoutMs: 3000 };

/** A status is most wanted when a service is down. */
function unanswered(error: unknown): undefined {
  if (!(error instanceof Unanswered)) throw error;
}

/** Or when the vault does not open. */
function locked(error: unknown): WrongKey {
  if (error instanceof WrongKey) return error;
  throw error;
}

@Injectable()
export class Statuses {
  constructor(
    private readonly bus: Bus,
    private readonly vault: Vault,
    private readonly lines: ZombieLines,
    private readonly setAside: SetAsideViews,
    private readonly outages: OutageViews,
    @Inject(VIEW_SETTINGS) private readonly settings: ViewSettings,
  ) {}

  async of(zombie: Zombie): Promise<ZombieStatus> {
    const { name, state, version, installed_at, description, triggers, repo, unfilled } = zombie;
    const { calls } = this.bus;
    const [counts, last_run, vault, schedules, access, unpriced, setAside, outages, withoutRoom] = await Promise.all([
      this.lines.counts(name),
      this.lines.lastRun(name),
      this.vault.read().catch(locked),
      calls.once(cronRpc.schedules, { zombie: name }, QUICKLY).catch(unanswered),
      calls.once(rpc.modelAccess, { model: zombie.model.id }, QUICKLY).catch(unanswered),
      loadModel(zombie.model.id, this.settings.modelsFile, zombie.profile).then(
        () => [],
        (error: unknown) => [`Its runs wait until this is mended: ${messageOf(error)}`],
      ),
      this.setAside.warningsFor(name),
      this.outages.list(),
      repo ? this.lines.waitingForDisk(name) : [],
    ]);
    const fires = schedules?.items.flatMap(({ next_at }) => next_at ?? []) ?? [];
    const lacks = vault instanceof WrongKey ? [vault.message] : warningsFor(zombie, vault.credentials);
    return {
      ...{ name, state, version, installed_at, description, model: zombie.model.id, triggers, repo, unfilled },
      agent: zombie.profile.agent?.name ?? 'builtin',
      ...counts,
      last_run,
      schedules: schedules?.items ?? null,
      next_fire_at: fires.sort()[0] ?? null,
      warnings: [
        ...outages.filter(({ zombies }) => zombies.includes(name)).map(describeOutage),
        ...withoutRoom.map((run) => `Run ${run} is held up. ${WAITS_FOR_DISK}`),
        ...lacks,
        ...(await watchWarnings(this.bus, zombie)),
        ...(access?.problem ? [access.problem] : []),
        ...unpriced,
        ...(schedules?.warnings ?? []),
        ...setAside,
      ],
    };
  }
}
