import { Inject, Injectable } from '@nestjs/common';
import { readPayload, type RunRequest, type Source, type Trigger, type Zombie } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { loadModel } from '@zombie/models';
import { baseFrom, isTemplate } from '@zombie/zombies';

export const MODELS_FILE = Symbol('models file');

const SOURCES = {
  webhook: 'A webhook',
  nats: 'A NATS message',
  grpc: 'A gRPC call',
  cron: 'A schedule',
  steer: 'A message',
};

/** Binds a trigger to its zombie's current install. */
@Injectable()
export class Binder {
  constructor(
    private readonly bus: Bus,
    @Inject(MODELS_FILE) private readonly modelsFile: string,
  ) {}

  async bind(run: string, zombie: Zombie, { message, ...trigger }: Trigger): Promise<RunRequest> {
    // The event's name is the sender's own text, so it stays out of the task unless it is a plain name.
    const event = trigger.event && /^[\w.:/-]{1,80}$/.test(trigger.event) ? `, event ${trigger.event}` : '';
    const woken = `${SOURCES[trigger.source]} woke you (actor=${trigger.actor}${event}).\n\nAct on it as your instructions say.`;
    return {
      run,
      actor: trigger.actor,
      profile: zombie.profile,
      source: await this.sourceOf(zombie, trigger),
      flags: { env: {}, gates: [] },
      agent: {
        task: message ?? woken,
        model: await loadModel(zombie.model.id, this.modelsFile).catch(() => zombie.model),
      },
      timeout_ms: null,
      trigger: { ...trigger, zombie_version: zombie.version },
    };
  }

  private async sourceOf({ repo }: Zombie, { payload }: Pick<Trigger, 'payload'>): Promise<Source> {
    if (!repo) return { kind: 'scratch' };
    const { url, base } = repo;
    if (!isTemplate(base)) return { kind: 'remote', url, ref: base };
    // A steer or a schedule has no event, and starts from the remote's own default.
    if (!payload) return { kind: 'remote', url };
    const found = baseFrom(base, await readPayload(this.bus.blobs, payload));
    // Only if an install changed the base while the run waited. The run is then refused for an unknown ref.
    return { kind: 'remote', url, ref: 'ref' in found ? found.ref : base };
  }
}
