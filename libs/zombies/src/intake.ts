import {
  Arrival,
  Conflict,
  oneLine,
  RunId,
  toPayload,
  type InboxMessage,
  type Trigger,
  type TriggerSource,
  type Zombie,
} from '@zombie/contracts';
import type { Bucket, Bus } from '@zombie/messaging';
import { traceparentFor } from '@zombie/telemetry';
import { z } from 'zod';
import { baseFrom, isTemplate } from './event-path';
import { digestOf, runIdFor } from './ids';
import { recordReceipt } from './receipts';

/** A trigger from someone who has been authenticated, with secrets masked. */
export interface Offer {
  source: TriggerSource;
  actor: string;
  /** The same identity from the same source is the same trigger, at any later time. With none it is always new. */
  identity?: string;
  event?: string;
  message?: string;
  payload?: string;
  /** Deliveries with this key share one run, which starts after `waitMs` and takes them for `cooldownMs` more. */
  group?: { key: string; waitMs: number; cooldownMs: number };
  traceparent?: string;
}

export type Taken =
  { outcome: 'accepted' | 'duplicate' | 'grouped'; run_id: string } | { outcome: 'filtered'; reason: string };

const Group = z.object({ run: RunId, starts: z.number(), closes: z.number() });
type Group = z.infer<typeof Group>;

/** The one way in for every kind of trigger. When `accept` resolves, the trigger is on disk. */
export class Intake {
  private constructor(
    private readonly bus: Bus,
    /** By group key, the open group. By trigger id, the group that it went to. */
    private readonly groups: Bucket<Group>,
  ) {}

  static async open(bus: Bus): Promise<Intake> {
    return new Intake(bus, await bus.bucket('groups', Group));
  }

  /** Records a receipt whatever the outcome. Throws a Conflict for a zombie that was killed. */
  async accept(zombie: Zombie, offer: Offer): Promise<Taken> {
    const { streams } = this.bus;
    const about = { source: offer.source, actor: offer.actor, event: offer.event };
    if (zombie.state === 'killed') {
      const reason = `The zombie "${zombie.name}" was killed and takes no triggers. Install it again to revive it.`;
      await recordReceipt(streams, zombie.name, { ...about, outcome: 'rejected', reason });
      throw new Conflict(reason);
    }
    const template = zombie.repo?.base;
    const base = isTemplate(template) && offer.payload !== undefined ? baseFrom(template, offer.payload) : undefined;
    const taken: Taken =
      base && 'problem' in base ? { outcome: 'filtered', reason: base.problem } : await this.take(zombie.name, offer);
    await recordReceipt(streams, zombie.name, { ...about, ...taken });
    return taken;
  }

  private async take(zombie: string, offer: Offer): Promise<Taken> {
    const { streams, blobs } = this.bus;
    const id = runIdFor(zombie, offer.source, offer.identity);
    const payload = offer.payload === undefined ? null : await toPayload(blobs, offer.payload);
    const group = offer.group && (await this.groupOf(zombie, id, offer.group));
    const run = group?.run ?? id;
    const trigger: Trigger = {
      id,
      source: offer.source,
      actor: oneLine(offer.actor, 200),
      event: offer.event ? oneLine(offer.event, 200) : null,
      message: offer.message ?? null,
      payload,
      not_before: group ? new Date(group.starts).toISOString() : null,
    };
    const arrival: Arrival = { run, zombie, traceparent: traceparentFor(offer.traceparent), origin: { trigger } };
    // Whichever delivery of a group gets here first opens its run, so none depends on another's having finished.
    if (await streams.addOnce('arrivals', `${zombie}.${run}`, arrival)) return { outcome: 'accepted', run_id: run };
    const first = group && (await (await streams.last('arrivals', `${zombie}.${run}`))?.read(Arrival))?.origin;
    const isOther = first && 'trigger' in first && first.trigger.id !== id;
    const message: InboxMessage = { kind: 'delivery', payload: payload ?? { text: '' } };
    const joined = isOther && (await streams.addOnce('inbox', `${run}.${id}`, message));
    return { outcome: joined ? 'grouped' : 'duplicate', run_id: run };
  }

  /** A trigger keeps the group that it first went to, so a repeat after the cooldown opens no new one. */
  private groupOf(
    zombie: string,
    id: string,
    { key, waitMs, cooldownMs }: NonNullable<Offer['group']>,
  ): Promise<Group> {
    return this.groups.update(`${zombie}.${id}`, async (known) => {
      if (known) return { result: known };
      const group = await this.groups.update(`${zombie}.${digestOf(key)}`, (open) => {
        const now = Date.now();
        if (open && now < open.closes) return Promise.resolve({ result: open });
        const value = { run: id, starts: now + waitMs, closes: now + waitMs + cooldownMs };
        return Promise.resolve({ value, result: value });
      });
      return { value: group, result: group };
    });
  }
}
