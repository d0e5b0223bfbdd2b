import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '@zombie/access';
import type { MessageAccepted, ZombieMessage } from '@zombie/api';
import { Conflict, ThreadId, type PlaceOf } from '@zombie/contracts';
import { checkMayWrite, senderOf, ThreadMessages, Triggers } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { entryIdOf, Threads } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { Answers } from './answers';
import { refOf, ThreadViews } from './views';

/** An operator's words in a thread. Wherever that began, they are answered here, and not on a forge or in Slack. */
@Injectable()
export class ThreadSteers {
  constructor(
    private readonly answers: Answers,
    private readonly messages: ThreadMessages,
    private readonly registry: Registry,
    private readonly threads: Threads,
    private readonly triggers: Triggers,
    private readonly vault: Vault,
    private readonly views: ThreadViews,
  ) {}

  async send(name: string, thread: string, body: ZombieMessage, caller: Caller): Promise<MessageAccepted> {
    const zombie = await this.registry.get(name);
    this.triggers.meter(name);
    const { message: text, event_id = randomUUID(), attended } = body;
    const known = ThreadId.safeParse(thread).success ? await this.views.named(name, thread) : undefined;
    if (known) checkMayWrite(caller, known.place);
    const { mask } = await this.vault.read();
    const place: PlaceOf<'steer'> = known?.place.kind === 'steer' ? known.place : { kind: 'steer', name: mask(thread) };
    const head = known ?? { ...refOf(name, thread), place, title: text, url: null, repo: null };
    const identity = `steer ${event_id}`;
    const [message_id, said] = [entryIdOf(identity), { place, actor: senderOf(caller, body), text, attended }];
    if (!(await this.answers.expect(head, message_id, () => this.messages.add(zombie, head, identity, said)))) {
      const earlier = (await this.threads.entry(head, identity))?.entry;
      // A secret in it may have been added to the vault since.
      if (earlier?.kind === 'message' && ![earlier.text, mask(earlier.text)].includes(mask(text))) {
        throw new Conflict(
          'This event_id was already used for a different message in this thread. Send this one with a new event_id.',
        );
      }
    }
    const run_id = await this.messages.runOf(head, identity);
    return { accepted: true, run_id, thread_id: head.id, message_id };
  }
}
