import { Injectable } from '@nestjs/common';
import { ordinalOfApproval, type ThreadHead } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import type { Activity, Item, Pull } from '@zombie/forges';
import { OwnPosts, recordReceipt } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { ThreadMessages } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { intentOf, Threads, wordsOf, type Intent, type Opening, type Thread } from '@zombie/threads';
import { textOf, wholeItem, withAsides } from './briefing';
import type { OwnPull } from './own-pulls';
import type { WatchedRepo } from './watched-repo';

/** Something that was done on an item. A pull request has `pull`, and one of the zombie's own also `own`. */
export interface Happening {
  done: Activity | Opening;
  item: Item;
  pull?: Pull;
  own?: OwnPull;
}

type Step = Happening & { repo: WatchedRepo; head: ThreadHead; identity: string };

/** Decides what an activity on a forge is to its thread: an order, a decision, the end of the work, or nothing. */
@Injectable()
export class ItemReader {
  constructor(
    private readonly bus: Bus,
    private readonly registry: Registry,
    private readonly events: EventStore,
    private readonly threads: Threads,
    private readonly messages: ThreadMessages,
    private readonly ownPosts: OwnPosts,
  ) {}

  /** Safe to repeat. */
  async read(repo: WatchedRepo, happening: Happening): Promise<void> {
    const { done, item, pull, own } = happening;
    const intent = intentOf(done, item, repo.trigger);
    if (!intent) return;
    const head = own?.head ?? repo.headOf(item, pull?.branch);
    const step = { ...happening, repo, head, identity: `${repo.url.toLowerCase()} ${done.id}` };
    const thread = own ? await this.threads.begin(head, own.run) : await this.threads.find(head);
    if (thread && (await this.threads.has(thread, step.identity))) return;
    if (intent.kind === 'stop') return thread && this.stop(step);
    if (intent.kind === 'decide') return thread && this.decide(step, thread, intent);
    const isBegun = Boolean(thread && (thread.run ?? (await this.threads.firstMessage(thread))));
    if (intent.kind === 'reply' && !(thread && isBegun && (await this.isListening(step, thread)))) return;
    if (done.by.isBot && intent.kind === 'reply' && !(await repo.trusts(done.by))) return;
    if (await this.isZombies(wordsOf(done))) return this.refuse(step, 'A zombie posted this text.');
    if (!(await repo.trusts(done.by))) {
      const why = done.by.isBot ? 'is a bot' : 'has no write access';
      return this.refuse(step, `${done.by.login} ${why}. To let them give orders, list them under "from".`);
    }
    await this.order(step, intent, isBegun ? thread : undefined);
  }

  /** On a person's pull request, people talk to each other unless the agent has asked them something. */
  private async isListening({ item, own }: Step, { run }: Thread): Promise<boolean> {
    if (!item.isPull || own) return true;
    return run !== null && (await this.events.load(run))?.state.lifecycle.ending?.status === 'NEEDS_INPUT';
  }

  /** What an agent sends with `http_request` has no marker. */
  private async isZombies(words: string): Promise<boolean> {
    if (!words) return false;
    const posters = (await this.registry.list()).filter(({ profile }) => profile.tools.includes('http_request'));
    return (await Promise.all(posters.map(({ name }) => this.ownPosts.isOwn(name, [words])))).includes(true);
  }

  private async order(step: Step, intent: Intent, thread: Thread | undefined): Promise<void> {
    const { repo, item, done, pull, own, head, identity } = step;
    const place = repo.placeOf(item);
    const tellsAll = !own && (!thread || intent.kind === 'label');
    if (pull?.isFromFork)
      return this.answer(step, 'This pull request comes from a fork, so the zombie does not run its code.');
    if (own && thread?.run && thread.run !== own.run)
      return this.answer(step, 'This conversation has gone on in a newer run, which has another branch.');
    if (tellsAll && !(await repo.trusts(item.author)) && (await repo.forge.isEditedSince(item, done.at, done.by))) {
      const again = intent.kind === 'label' ? 'take the label off and set it again' : 'ask again';
      return this.answer(
        step,
        `This was edited after ${done.by.login} asked for the work, so none has begun. Read it, and ${again}.`,
      );
    }
    const since = thread?.messaged_at ? new Date(thread.messaged_at) : item.createdAt;
    const task = tellsAll ? await wholeItem(repo, item, done) : await withAsides(repo, item, done, since);
    const ref = done.kind === 'comment' ? done.ref : done.kind === 'review' ? undefined : 'item';
    const said = { place, actor: repo.actorOf(done.by), text: textOf(repo, done, item), task, ref };
    await this.messages.add(repo.zombie, head, identity, said);
  }

  private async stop({ repo, item, done, own, head, identity }: Step): Promise<void> {
    const about = { place: repo.placeOf(item), actor: repo.actorOf(done.by), run: own?.run };
    await this.threads.add(head, identity, { kind: 'close', ...about, is_merged: done.kind === 'merged' });
  }

  /** The number keeps a late comment from approving a later call, which its writer has not seen. */
  private async decide(
    step: Step,
    thread: Thread,
    { status, ordinal, reason }: Intent & { kind: 'decide' },
  ): Promise<void> {
    const { repo, item, done, identity } = step;
    const calls = thread.run ? (await this.events.load(thread.run))?.state.calls : undefined;
    const approval = [calls?.approval, ...(calls?.decided ?? [])].find(
      (each) => each && ordinalOfApproval(each.id) === ordinal,
    );
    // Other bots take these commands too.
    if (!approval && !calls?.approval) return;
    if (!repo.trigger.approvers.includes(done.by.login.toLowerCase())) {
      const why = `${done.by.login} is not among the zombie's approvers, so this decides nothing.`;
      return (await repo.trusts(done.by)) ? this.answer(step, why) : this.refuse(step, why);
    }
    if (await this.isZombies(wordsOf(done))) return this.refuse(step, 'A zombie posted this text.');
    if (!approval) {
      const waiting = ordinalOfApproval(calls?.approval?.id ?? '');
      return this.answer(step, `Name the call: \`/approve ${waiting}\` or \`/deny ${waiting}\`.`);
    }
    const decision = {
      approval: approval.id,
      status,
      person: repo.actorOf(done.by),
      reason,
      place: repo.placeOf(item),
    };
    await this.messages.decide(thread, identity, decision);
  }

  /** For someone who is trusted, and would otherwise wait for nothing. */
  private async answer(step: Step, text: string): Promise<void> {
    const { repo, item, head, identity } = step;
    await this.messages.note(head, identity, { place: repo.placeOf(item), text });
    await this.refuse(step, text);
  }

  private refuse({ repo, item, done }: Step, reason: string): Promise<void> {
    const about = { source: 'forge', actor: repo.actorOf(done.by), event: done.kind } as const;
    return recordReceipt(this.bus.streams, repo.zombie.name, {
      ...about,
      outcome: 'filtered',
      reason: `${item.url}: ${reason}`,
    });
  }
}
