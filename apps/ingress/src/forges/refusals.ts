import { Injectable } from '@nestjs/common';
import { digestOf, OwnPosts, recordReceipt } from '@zombie/intake';
import { Bus, type Bucket } from '@zombie/messaging';
import { ThreadMessages } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { wordsOf } from '@zombie/threads';
import { z } from 'zod';
import type { Step } from './step';

const REFUSAL_KEPT_MS = 7 * 24 * 60 * 60_000;

const keyOf = ({ repo, identity }: Step): string => `${repo.zombie.name}.${digestOf(identity)}`;

/** What a zombie does not act on, and who is told why. */
@Injectable()
export class ForgeRefusals {
  private bucket: Bucket<true> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly registry: Registry,
    private readonly messages: ThreadMessages,
    private readonly ownPosts: OwnPosts,
  ) {}

  async has(step: Step): Promise<boolean> {
    return (await (await this.refused()).get(keyOf(step))) ?? false;
  }

  /** Refuses what an agent has sent with a tool, which has no marker. Whether it did. */
  async refuseEcho(step: Step): Promise<boolean> {
    const words = wordsOf(step.done);
    const zombies = words ? await this.registry.list() : [];
    const isEcho = (await Promise.all(zombies.map(({ name }) => this.ownPosts.isOwn(name, [words])))).includes(true);
    if (isEcho) await this.refuse(step, 'A zombie posted this text.');
    return isEcho;
  }

  /** For someone who is trusted, and would otherwise wait for nothing. */
  async answer(step: Step, text: string): Promise<void> {
    const { repo, item, head, identity } = step;
    await this.messages.note(head, identity, { place: repo.placeOf(item), text });
    await this.refuse(step, text);
  }

  /** It stays refused when it is read again, whoever is trusted by then. */
  async refuse(step: Step, why: string): Promise<void> {
    const { repo, item, done } = step;
    const about = { source: 'forge', actor: repo.actorOf(done.by), event: done.kind, outcome: 'filtered' } as const;
    await (await this.refused()).put(keyOf(step), true);
    await recordReceipt(this.bus.streams, repo.zombie.name, { ...about, reason: `${item.url}: ${why}` });
  }

  private async refused(): Promise<Bucket<true>> {
    return (this.bucket ??= await this.bus.bucket('refused', z.literal(true), REFUSAL_KEPT_MS));
  }
}
