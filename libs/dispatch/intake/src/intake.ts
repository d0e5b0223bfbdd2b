import {
  Arrival,
  Conflict,
  oneLine,
  toPayload,
  type InboxMessage,
  type Payload,
  Trigger,
  type TriggerSource,
  type Zombie,
} from '@zombie/contracts';
import type { Bus } from '@zombie/messaging';
import { acceptSpan } from '@zombie/telemetry';
import { baseFrom, isTemplate } from './event-path';
import { Groups, type TriggerGroup } from './groups';
import { runIdFor } from './ids';
import { recordReceipt } from './receipts';

/** A trigger from someone who has been authenticated, with secrets masked. */
export interface IncomingTrigger {
  source: TriggerSource;
  actor: string;
  /** The same identity from the same source is the same trigger, at any later time. With none it is always new. */
  identity?: string;
  event?: string;
  message?: string;
  title?: string;
  payload?: string;
  group?: TriggerGroup;
  thread?: Trigger['thread'];
  attended?: boolean;
  /** For its receipt. */
  remark?: string;
  traceparent?: string;
}

export type IntakeResult =
  { outcome: 'accepted' | 'duplicate' | 'grouped'; run_id: string } | { outcome: 'filtered'; reason: string };

/** The one way in for every kind of trigger. When `accept` resolves, the trigger is on disk. */
export class Intake {
  private constructor(
    private readonly bus: Bus,
    private readonly groups: Groups,
  ) {}

  static async open(bus: Bus): Promise<Intake> {
    return new Intake(bus, await Groups.open(bus));
  }

  /** Records a receipt whatever the outcome. Throws a Conflict for a zombie that was killed. */
  async accept(zombie: Zombie, offer: IncomingTrigger): Promise<IntakeResult> {
    const { streams, blobs } = this.bus;
    const about = { source: offer.source, actor: offer.actor, event: offer.event };
    await this.refuseIfKilled(zombie, about);
    const template = zombie.repo?.base;
    const base = isTemplate(template) && offer.payload !== undefined ? baseFrom(template, offer.payload) : undefined;
    if (base && 'problem' in base) {
      const filtered = { outcome: 'filtered', reason: base.problem } as const;
      await recordReceipt(streams, zombie.name, { ...about, ...filtered });
      return filtered;
    }
    const payload = offer.payload === undefined ? null : await toPayload(blobs, offer.payload);
    const taken = await this.take(zombie.name, offer, payload);
    // It may have come too late for the run's agent and its log.
    const kept = taken.outcome === 'grouped' && payload ? { payload } : {};
    await recordReceipt(streams, zombie.name, { ...about, reason: offer.remark, ...taken, ...kept });
    return taken;
  }

  async refuseIfKilled(zombie: Zombie, about: Pick<IncomingTrigger, 'source' | 'actor' | 'event'>): Promise<void> {
    if (zombie.state !== 'killed') return;
    const reason = `The zombie "${zombie.name}" was killed and takes no triggers. Install it again to revive it.`;
    await recordReceipt(this.bus.streams, zombie.name, { ...about, outcome: 'rejected', reason });
    throw new Conflict(reason);
  }

  private async take(zombie: string, offer: IncomingTrigger, payload: Payload | null): Promise<IntakeResult> {
    const { streams, tracer } = this.bus;
    const id = runIdFor(zombie, offer.source, offer.identity);
    const group = offer.group && (await this.groups.join(zombie, id, offer.group));
    const run = group?.run ?? id;
    const trigger: Trigger = {
      id,
      source: offer.source,
      actor: oneLine(offer.actor, 200),
      event: offer.event ? oneLine(offer.event, 200) : null,
      message: offer.message ?? null,
      title: offer.title,
      attended: offer.attended,
      thread: Trigger.shape.thread.parse(offer.thread),
      payload,
      not_before: group ? new Date(group.starts).toISOString() : null,
    };
    const span = acceptSpan(tracer, { run, zombie, source: offer.source }, offer.traceparent);
    const arrival: Arrival = { run, zombie, traceparent: span.traceparent, origin: { trigger } };
    // Whichever delivery of a group gets here first opens its run, so none depends on another's having finished.
    if (await streams.addOnce('arrivals', `${zombie}.${run}`, arrival)) {
      span.end();
      return { outcome: 'accepted', run_id: run };
    }
    const first = group && (await (await streams.last('arrivals', `${zombie}.${run}`))?.read(Arrival))?.origin;
    const isOther = first && 'trigger' in first && first.trigger.id !== id;
    const message: InboxMessage = { kind: 'delivery', payload: payload ?? { text: '' } };
    const joined = isOther && (await streams.addOnce('inbox', `${run}.${id}`, message));
    return { outcome: joined ? 'grouped' : 'duplicate', run_id: run };
  }
}
