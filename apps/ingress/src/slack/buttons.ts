import { Injectable } from '@nestjs/common';
import { recordReceipt } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { ThreadMessages } from '@zombie/orders';
import { replaceButtons, tellPresser, type Press } from '@zombie/slack';
import { threadAt, Threads } from '@zombie/threads';
import { SlackReader, type App } from './reader';

@Injectable()
export class SlackButtons {
  constructor(
    private readonly bus: Bus,
    private readonly reader: SlackReader,
    private readonly threads: Threads,
    private readonly messages: ThreadMessages,
  ) {}

  /** Decides an approval, if an approver has pressed. Safe to repeat. */
  async press({ bot, listeners }: App, press: Press): Promise<void> {
    const { user, channel, message } = press;
    const [{ action_id: status, value: approval, action_ts }] = press.actions;
    const place = { kind: 'slack', channel: channel.id, ts: message.thread_ts } as const;
    const owner = await this.reader.ownerOf(listeners, place);
    if (!owner) return tellPresser(bot, press, 'The zombie that asked no longer listens here.');

    const actor = `slack:${user.username ?? user.id}`;
    if (!owner.trigger.approvers.includes(user.id)) {
      await tellPresser(bot, press, `Only an approver of ${owner.zombie.name} can decide this, and you are not one.`);
      const reason = `${user.id} is not among the trigger's "approvers".`;
      const receipt = { source: 'slack', actor, event: 'button', outcome: 'filtered', reason } as const;
      return recordReceipt(this.bus.streams, owner.zombie.name, receipt);
    }

    const thread = threadAt(owner.zombie.name, place);
    const identity = `${channel.id} ${user.id} ${action_ts}`;
    await this.messages.decide(thread, identity, { approval, status, person: `${actor} (${user.id})`, place });
    const note = (await this.threads.entry(thread, identity))?.entry;
    if (note?.kind === 'note') await replaceButtons(bot, press, note.text);
  }
}
