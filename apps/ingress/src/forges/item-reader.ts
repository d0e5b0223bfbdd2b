import { Injectable } from '@nestjs/common';
import type { Place } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { isSame, type Activity } from '@zombie/forges';
import { ThreadMessages } from '@zombie/orders';
import { intentOf, isAmong, Threads, type Intent, type Thread } from '@zombie/threads';
import { ApprovalComments } from './approval-comments';
import { asides, saidBefore, textOf, wholeItem, wordsIn } from './briefing';
import { ForgeRefusals } from './refusals';
import type { Happening, Step } from './step';
import type { WatchedRepo } from './watched-repo';

/** Decides what an activity on a forge is to its thread: an order, a decision, the end of the work, or nothing. */
@Injectable()
export class ItemReader {
  constructor(
    private readonly events: EventStore,
    private readonly threads: Threads,
    private readonly messages: ThreadMessages,
    private readonly approvals: ApprovalComments,
    private readonly refusals: ForgeRefusals,
  ) {}

  /** Safe to repeat. */
  async read(repo: WatchedRepo, happening: Happening): Promise<void> {
    const { done, item, pull, own } = happening;
    const intent = intentOf(done, item, repo.trigger);
    if (!intent) return;
    const head = own?.head ?? repo.headOf(item, pull?.branch);
    const step = { ...happening, repo, head, identity: repo.identityOf(done) };
    const thread = own ? await this.threads.begin(head, own.run) : await this.threads.find(head);
    if (thread && (await this.threads.has(thread, step.identity))) return;
    if (await this.refusals.has(step)) return;
    if (intent.kind === 'stop') return thread && this.stop(step);
    if (intent.kind === 'decide') return thread && this.approvals.decide(step, thread, intent);
    const first = thread && (await this.threads.firstMessage(thread));
    const isBegun = Boolean(thread?.run ?? first);
    // After a restart, what was said just before the work began is read again.
    const isEarlier = !own && first?.written_at !== undefined && done.at < new Date(first.written_at);
    if (intent.kind === 'reply' && (!isBegun || isEarlier)) return;
    const isBot = repo.isBot(done.by);
    if (isBot && intent.kind === 'reply' && !(await repo.trusts(done.by))) return;
    const mention = `Mention @${repo.trigger.mention} for the zombie to hear it.`;
    if (intent.kind === 'reply' && thread && !(await this.isListening(step, thread)))
      return this.refusals.refuse(
        step,
        `It is on ${item.isOpen ? "a person's pull request" : 'something closed'}. ${mention}`,
      );
    if (intent.kind === 'reply' && intent.to && !isSame(intent.to, await repo.forge.self()))
      return this.refusals.refuse(step, `It is addressed to ${intent.to}. ${mention}`);
    if (await this.refusals.refuseEcho(step)) return;
    const isTrusted = await repo.trusts(done.by);
    if (isTrusted === undefined) {
      const why = `The zombie's token cannot see whether ${done.by.login} has write access, so this starts nothing. "zombiectl doctor" says how to mend that.`;
      return intent.kind === 'reply' ? this.refusals.refuse(step, why) : this.refusals.answer(step, why);
    }
    if (!isTrusted) {
      const why = isBot ? 'is a bot' : 'has no write access';
      return this.refusals.refuse(step, `${done.by.login} ${why}. To let them give orders, list them under "from".`);
    }
    if (isBot && isBegun && thread && thread.repairs >= repo.trigger.ci_repairs)
      return this.refusals.refuse(step, 'Bots and red CI have woken it "ci_repairs" times since a person last wrote.');
    await this.order(step, intent, isBegun ? thread : undefined);
  }

  /** On a person's pull request and on what is closed, people talk to each other unless they were asked to reply. */
  private async isListening({ item, own }: Step, { run, is_closed }: Thread): Promise<boolean> {
    if (item.isOpen && (!item.isPull || own)) return true;
    const status = run && !is_closed ? (await this.events.load(run))?.state.lifecycle.ending?.status : undefined;
    return status === 'NEEDS_INPUT' || status === 'FAILED';
  }

  /** A later message, with what was said in its place since the last one there. */
  private async withAsides({ repo, item, done }: Step, thread: Thread | undefined, place: Place): Promise<string> {
    let since = item.createdAt;
    for await (const { entry } of thread ? this.threads.before(thread) : []) {
      if (entry.kind !== 'message' || !entry.written_at || !isAmong([place], entry.place)) continue;
      since = new Date(entry.written_at);
      break;
    }
    const said: Activity[] = [];
    for (const each of await saidBefore(repo, item, done, since))
      if (!thread || !(await this.threads.entry(thread, repo.identityOf(each)))) said.push(each);
    return [textOf(repo, done, item), asides(repo, said)].filter(Boolean).join('\n\n');
  }

  private async order(step: Step, intent: Intent, thread: Thread | undefined): Promise<void> {
    const { repo, item, done, pull, own, head, identity } = step;
    const place = repo.placeOf(item);
    const tellsAll = !own && (!thread || intent.kind === 'label');
    if (pull?.isFromFork)
      return this.refusals.answer(step, 'This pull request comes from a fork, so the zombie does not run its code.');
    if (own && thread?.run && thread.run !== own.run)
      return this.refusals.answer(step, 'This conversation has gone on in a newer run, which has another branch.');
    if (tellsAll && !(await repo.trusts(item.author)) && (await repo.forge.isEditedSince(item, done.at, done.by))) {
      const again = intent.kind === 'label' ? 'take the label off and set it again' : 'ask again';
      return this.refusals.answer(
        step,
        `This was edited after ${done.by.login} asked for the work, so none has begun. Read it, and ${again}.`,
      );
    }
    const text = done.kind === 'review' ? wordsIn(repo, done) : textOf(repo, done, item);
    const task = tellsAll ? await wholeItem(repo, item, done) : await this.withAsides(step, thread, place);
    await this.messages.add(repo.zombie, head, identity, {
      place,
      actor: repo.actorOf(done.by),
      text,
      task: task === text ? undefined : task,
      ref: done.kind === 'comment' ? done.ref : done.kind === 'review' ? undefined : 'item',
      is_bot: repo.isBot(done.by) || undefined,
      written_at: done.at.toISOString(),
      base: own && pull?.base,
    });
  }

  private async stop({ repo, item, done, own, head, identity }: Step): Promise<void> {
    const about = { place: repo.placeOf(item), actor: repo.actorOf(done.by), run: own?.run };
    await this.threads.add(head, identity, { kind: 'close', ...about, is_merged: done.kind === 'merged' });
  }
}
