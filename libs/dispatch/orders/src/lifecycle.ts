import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { defaultModelFor } from '@zombie/agents';
import type { AccessCheck, NewZombie } from '@zombie/api';
import { fillBundle, unfilledNote } from '@zombie/bundle';
import { BadInput, reviewerFor, Conflict, operatorRpc, rpc, type Zombie } from '@zombie/contracts';
import { Bus, Unanswered } from '@zombie/messaging';
import { DEFAULT_MODEL, loadModel } from '@zombie/models';
import { noSuchZombie, Registry } from '@zombie/registry';
import { Vault } from '@zombie/vault';
import { ZombieLines } from '@zombie/views';
import { checkAccess } from './access-check';
import { installProblems } from './install-problems';
import { ORDER_SETTINGS, type OrderSettings } from './settings';

const WIND_DOWN_MS = 10_000;
const POLL_MS = 50;

function installed(name: string, zombie: Zombie | undefined): Zombie {
  if (!zombie || zombie.state === 'deleted') throw noSuchZombie(name);
  return zombie;
}

/** Changes what is installed. The scheduler acts on it. */
@Injectable()
export class ZombieLifecycle {
  constructor(
    private readonly bus: Bus,
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly lines: ZombieLines,
    @Inject(ORDER_SETTINGS) private readonly settings: OrderSettings,
  ) {}

  async accessOf({ profile, triggers }: Pick<Zombie, 'profile' | 'triggers'>): Promise<AccessCheck[]> {
    const { credentials, mask } = await this.vault.read();
    return checkAccess(triggers, { profile, credentials, github: this.settings.github }, mask);
  }

  /** `warnings` are what its forge or Slack has just said. */
  async install({ set, default_model, ...files }: NewZombie): Promise<{ zombie: Zombie; warnings: string[] }> {
    const { bundle, unfilled } = fillBundle(files, set);
    const { profile, repo, triggers } = bundle;
    const { defaultModel, modelsFile } = this.settings;
    const id = profile.model ?? defaultModelFor(profile, default_model ?? defaultModel ?? DEFAULT_MODEL);
    const model = await loadModel(id, modelsFile, profile);
    // One with no price would hold every trigger up.
    await reviewerFor(profile, model, (id) => loadModel(id, modelsFile));
    const { credentials, mask } = await this.vault.read();
    const problems = installProblems(bundle, model, credentials);
    const access = problems.length > 0 ? [] : await this.accessOf(bundle);
    const warnings = access.flatMap((check) => check.problems);
    if (access.some(({ is_fatal }) => is_fatal)) problems.push(...warnings);
    if (problems.length > 0) {
      throw new BadInput([...problems, ...(unfilled.length > 0 ? [unfilledNote(unfilled)] : [])].join('\n'));
    }
    const zombie = await this.registry.change(profile.name, (before) => ({
      name: profile.name,
      version: (before?.version ?? 0) + 1,
      state: before?.state === 'stopped' ? 'stopped' : 'active',
      installed_at: new Date().toISOString(),
      description: mask(bundle.description),
      profile: { ...profile, instructions: mask(profile.instructions) },
      model,
      triggers: triggers.map((each) =>
        each.type === 'cron' && each.message ? { ...each, message: mask(each.message) } : each,
      ),
      repo: repo?.url ? { url: repo.url, base: repo.base } : null,
      unfilled,
      cancel_through: before?.cancel_through ?? 0,
    }));
    return { zombie, warnings };
  }

  /** Stops or resumes. */
  turn(name: string, state: 'active' | 'stopped'): Promise<Zombie> {
    return this.registry.change(name, (before) => {
      const zombie = installed(name, before);
      if (zombie.state !== 'killed') return { ...zombie, state };
      throw new Conflict(`The zombie "${name}" was killed. Install it again: zombiectl install --from DIR`);
    });
  }

  async kill(name: string): Promise<Zombie> {
    const zombie = await this.end(name, 'killed');
    // A trigger may have got in, and started, between the look at the line and the change.
    return (await this.lines.end(name)) > zombie.cancel_through ? this.end(name, 'killed') : zombie;
  }

  /** It counts as deleted only once its memory is gone, so a delete that fails can be made again. */
  async delete(name: string): Promise<Zombie> {
    await this.kill(name);
    await this.windDown(name);
    await this.bus.calls.once(operatorRpc.forgetZombie, { zombie: name }).catch((error: unknown) => {
      if (!(error instanceof Unanswered)) throw error;
      throw new Unanswered(`"${name}" is killed, and keeps its memory: start the memory service and delete it again.`);
    });
    return this.end(name, 'deleted');
  }

  private async end(name: string, state: 'killed' | 'deleted'): Promise<Zombie> {
    const last = await this.lines.end(name);
    return this.registry.change(name, (before) => {
      const zombie = installed(name, before);
      return { ...zombie, state, cancel_through: Math.max(zombie.cancel_through, last) };
    });
  }

  /** A run that has not seen its cancel yet could still store a memory. With no executor, none can. */
  private async windDown(name: string): Promise<void> {
    const runs = await this.lines.open(name, 'begun');
    if (runs.length === 0 || !(await this.bus.calls.once(rpc.modelAccess, {}).catch(() => undefined))) return;
    for (const deadline = Date.now() + WIND_DOWN_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      if ((await this.lines.standings(runs)).every(({ ended_at }) => ended_at)) return;
    }
  }
}
