import { Inject, Injectable } from '@nestjs/common';
import {
  messageOf,
  readPayload,
  reviewerFor,
  type ModelSpec,
  type Profile,
  type RunRequest,
  type Source,
  type Trigger,
  type Zombie,
} from '@zombie/contracts';
import { baseFrom, isTemplate } from '@zombie/intake';
import { Bus } from '@zombie/messaging';

/** Rejects for a model that has no price. */
export type LoadModel = (id: string, profile?: Profile) => Promise<ModelSpec>;
export const LOAD_MODEL = Symbol('load model');

const SOURCES = {
  webhook: 'A webhook',
  nats: 'A NATS message',
  grpc: 'A gRPC call',
  cron: 'A schedule',
  steer: 'A message',
  forge: 'A message',
  slack: 'A message',
};

const FIRST_LINE = "If you change files, begin your last reply with a line that can be the commit's title.";

/** The event's name is the sender's own text, so it is used only if it is a plain name. */
const eventOf = ({ event }: Trigger): string | undefined => /^[\w.:/-]{1,80}$/.exec(event ?? '')?.[0];

function taskOf(trigger: Trigger, { repo }: Zombie): string {
  const event = eventOf(trigger);
  const woken = `${SOURCES[trigger.source]} woke you (actor=${trigger.actor}${event ? `, event ${event}` : ''}).`;
  return `${woken}\n\nAct on it as your instructions say.${repo ? ` ${FIRST_LINE}` : ''}`;
}

interface Models {
  model: ModelSpec;
  reviewer?: ModelSpec;
}

/** Binds a trigger to its zombie's current install. */
@Injectable()
export class TriggerBinder {
  constructor(
    private readonly bus: Bus,
    @Inject(LOAD_MODEL) private readonly loadModel: LoadModel,
  ) {}

  /** The zombie's models at today's prices. Those of its install may be lower, so no run starts on them. */
  async price(zombie: Zombie): Promise<Models & { problem?: string }> {
    try {
      const model = await this.loadModel(zombie.model.id, zombie.profile);
      return { model, reviewer: await reviewerFor(zombie.profile, model, this.loadModel) };
    } catch (error) {
      return { model: zombie.model, problem: messageOf(error) };
    }
  }

  async bind(run: string, zombie: Zombie, given: Trigger, models: Models): Promise<RunRequest> {
    const { message, ...trigger } = given;
    const { source, problem } = await this.sourceOf(zombie, trigger);
    const title = message === null ? [trigger.actor, eventOf(given)].filter(Boolean).join(' ') : trigger.title;
    return {
      run,
      actor: trigger.actor,
      profile: zombie.profile,
      source,
      flags: { env: {}, gates: [] },
      agent: { task: message ?? taskOf(given, zombie), ...models },
      timeout_ms: null,
      trigger: { ...trigger, title, zombie_version: zombie.version, base_problem: problem },
    };
  }

  private async sourceOf(
    { repo }: Zombie,
    { payload, thread }: Pick<Trigger, 'payload' | 'thread'>,
  ): Promise<{ source: Source; problem?: string }> {
    if (thread?.repo) {
      const ref = thread.base ?? (isTemplate(repo?.base) ? undefined : repo?.base);
      return { source: { kind: 'remote', url: thread.repo, ref } };
    }
    if (!repo) return { source: { kind: 'scratch' } };
    const { url, base } = repo;
    if (!isTemplate(base)) return { source: { kind: 'remote', url, ref: base } };
    // A steer or a schedule has no event, and starts from the remote's own default.
    if (!payload) return { source: { kind: 'remote', url } };
    const found = baseFrom(base, await readPayload(this.bus.blobs, payload));
    // Intake has checked the payload, so there is a problem only if an install changed the base while the run waited.
    if ('problem' in found) return { source: { kind: 'remote', url, ref: base }, problem: found.problem };
    return { source: { kind: 'remote', url, ref: found.ref } };
  }
}
