import { randomUUID } from 'node:crypto';
import { ForbiddenException, Injectable } from '@nestjs/common';
import type { Caller } from '@zombie/access';
import type { RunMessage } from '@zombie/api';
import { Conflict, InboxMessage, NotFound, type Arrival, type Place } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { wakeInboxReader } from '@zombie/inbox';
import { digestOf } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { Vault } from '@zombie/vault';
import { arrivalAt, idReused } from './repeats';
import { Triggers } from './triggers';

export const senderOf = (caller: Caller, { actor }: RunMessage): string => `steer:${caller.name ?? actor}`;

/** Who may give orders on a forge or in Slack is decided there, and a token that only triggers is not among them. */
export function checkMayWrite({ role }: Caller, { kind }: Place): void {
  if (kind !== 'steer' && role !== 'admin')
    throw new ForbiddenException("Only an admin's token can write into a thread of a forge or of Slack.");
}

/** An operator's words, which start a run or go into one. */
@Injectable()
export class Messages {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly registry: Registry,
    private readonly triggers: Triggers,
    private readonly vault: Vault,
  ) {}

  /** Resolves to the run's id. */
  async steer(
    name: string,
    body: RunMessage & { attended?: boolean },
    caller: Caller,
    traceparent: string | undefined,
  ): Promise<string> {
    const zombie = await this.registry.get(name);
    this.triggers.meter(name);
    const { message, event_id: identity, attended } = body;
    const actor = senderOf(caller, body);
    const taken = await this.triggers.offer(zombie, {
      source: 'steer',
      actor,
      identity,
      message,
      attended,
      traceparent,
    });
    if (taken.outcome === 'filtered') throw new Conflict(taken.reason);
    if (taken.outcome === 'duplicate') {
      const origin = (await arrivalAt(this.bus, `${name}.${taken.run_id}`))?.origin;
      if (origin && 'trigger' in origin) await this.checkSame(origin.trigger.message ?? '', message, taken.run_id);
    }
    return taken.run_id;
  }

  /** With `zombie`, the run must be one of its own. */
  async send(run: string, body: RunMessage, caller: Caller, zombie?: string): Promise<void> {
    const { streams } = this.bus;
    this.triggers.meter((await this.arrivalOf(run, caller, zombie)).zombie);
    const id = body.event_id ?? randomUUID();
    const key = `${run}.${digestOf(id)}`;
    // A repeat of a message that got in is no conflict.
    if ((await this.hasEnded(run)) && !(await streams.last('inbox', key))) {
      throw new Conflict(`${run} has ended, so it takes no messages. Start a new run with this one.`);
    }
    const { mask } = await this.vault.read();
    const entry: InboxMessage = { kind: 'steer', id, actor: senderOf(caller, body), text: mask(body.message) };
    if (!(await streams.addOnce('inbox', key, entry))) {
      const earlier = await (await streams.last('inbox', key))?.read(InboxMessage);
      if (earlier?.kind === 'steer') await this.checkSame(earlier.text, body.message, run);
    }
    if (await this.hasEnded(run)) await wakeInboxReader(streams, run);
  }

  /** The earlier one is masked again, since a secret in it may have been added to the vault since. */
  private async checkSame(earlier: string, message: string, run: string): Promise<void> {
    const { mask } = await this.vault.read();
    if (![earlier, mask(earlier)].includes(mask(message))) throw idReused('message', run);
  }

  private async arrivalOf(run: string, caller: Caller, zombie: string | undefined): Promise<Arrival> {
    const arrival = await arrivalAt(this.bus, `${zombie ?? '*'}.${run}`);
    const request = arrival && 'request' in arrival.origin ? arrival.origin.request : undefined;
    // A run that brought its own profile is an admin's, even if that profile has the name of a zombie.
    if (!arrival || (request && caller.role !== 'admin')) {
      throw new NotFound(
        `There is no run ${run}${zombie ? ` of "${zombie}"` : ''}. "zombiectl runs list" shows the runs.`,
      );
    }
    const place = 'trigger' in arrival.origin ? arrival.origin.trigger.thread?.place : undefined;
    if (place) checkMayWrite(caller, place);
    if (request && !request.agent) throw new Conflict(`${run} is a check, which has no agent to read a message.`);
    return arrival;
  }

  private async hasEnded(run: string): Promise<boolean> {
    return (await this.events.head(run))?.ended ?? false;
  }
}
