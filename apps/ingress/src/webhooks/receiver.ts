import { HttpException, Injectable } from '@nestjs/common';
import type { WebhookAnswer } from '@zombie/api';
import { BadInput, oneLine, valueAt, type WebhookTrigger, type Zombie } from '@zombie/contracts';
import { digestOf, OwnPosts, pathsIn, recordReceipt, type IntakeResult } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { Refusals, Triggers } from '@zombie/orders';
import { decideWebhook, hearsReviews, ownReason, readReview, type WebhookDecision } from '@zombie/webhooks';
import { ForgeWatcher } from '../forges/forge-watcher';
import { actorOf, type Admitted } from './admission';
import { Reviews } from './reviews';
import { WriteAccess } from './write-access';

export interface WebhookResponse {
  status: number;
  body?: WebhookAnswer;
}

interface Choice {
  trigger: WebhookTrigger;
  decision: WebhookDecision;
}

const answerOf = (taken: IntakeResult): WebhookAnswer =>
  taken.outcome === 'filtered' ? { accepted: false, reason: taken.reason } : { accepted: true, run_id: taken.run_id };

/** Takes a verified delivery to the intake, or records why not. */
@Injectable()
export class Receiver {
  constructor(
    private readonly bus: Bus,
    private readonly ownPosts: OwnPosts,
    private readonly triggers: Triggers,
    private readonly refusals: Refusals,
    private readonly reviews: Reviews,
    private readonly writeAccess: WriteAccess,
    private readonly forges: ForgeWatcher,
  ) {}

  async receive(given: Admitted, onlyFailedRuns: boolean): Promise<WebhookResponse> {
    const admitted = { ...given, proofs: given.proofs.filter(({ trigger }) => !('isForge' in trigger)) };
    const woken = admitted.proofs.length < given.proofs.length ? this.wakeWatch(given) : undefined;
    if (woken && admitted.proofs.length === 0) return woken;
    const followed = await this.followReview(admitted);
    if (followed) return { status: followed.outcome === 'filtered' ? 200 : 202, body: answerOf(followed) };
    const choice = await this.choose(admitted, onlyFailedRuns);
    const body = await this.act(admitted, choice);
    const { answer } = choice.decision;
    return { status: 'run_id' in body && !answer ? 202 : 200, body: answer === 'empty' ? undefined : body };
  }

  /** A forge trigger believes no payload: it reads the repo. So an event that polling finds too is one message. */
  private wakeWatch({ zombie, delivery }: Admitted): WebhookResponse {
    const name = valueAt(delivery.content(true).payload, 'repository.full_name');
    if (typeof name === 'string' && this.forges.wake(zombie.name, name)) return { status: 202 };
    return { status: 200, body: { accepted: false, reason: 'It is about no repo that the zombie watches.' } };
  }

  /** A review of one of the zombie's runs belongs to that run, whatever the triggers' filters say. */
  private async followReview({ zombie, delivery, proofs }: Admitted): Promise<IntakeResult | undefined> {
    const trigger = proofs.find((each) => hearsReviews(each.trigger))?.trigger;
    if (!trigger || !zombie.profile.delivery?.follow_reviews || zombie.state === 'killed') return undefined;
    const actor = actorOf(trigger);
    try {
      const reading = readReview(delivery);
      const taken = reading && (await this.reviews.take(zombie, reading, actor));
      const about = { source: 'webhook', actor, event: reading?.event } as const;
      if (taken) await recordReceipt(this.bus.streams, zombie.name, { ...about, ...taken });
      return taken;
    } catch (error) {
      if (error instanceof BadInput || error instanceof HttpException) {
        this.refusals.record(zombie.name, actor, error.message, true);
      }
      throw error;
    }
  }

  /** The first trigger that takes the delivery, or else the reasons of all. */
  private async choose({ zombie, delivery, proofs }: Admitted, onlyFailedRuns: boolean): Promise<Choice> {
    const envelope = onlyFailedRuns ? { kept: pathsIn(zombie.repo?.base) } : undefined;
    const filtered: (Choice & { decision: { kind: 'filter' } })[] = [];
    for (const { trigger, proof } of proofs) {
      let decision: WebhookDecision;
      try {
        decision = decideWebhook({ trigger, proof, hasRepo: zombie.repo !== null, envelope }, delivery);
      } catch (error) {
        if (error instanceof BadInput) this.refusals.record(zombie.name, actorOf(trigger), error.message, true);
        throw error;
      }
      if (decision.kind === 'offer') {
        const reason = await this.objection(zombie, trigger, decision);
        if (!reason) return { trigger, decision };
        decision = { kind: 'filter', event: decision.event, answer: decision.answer, reason };
      }
      filtered.push({ trigger, decision });
    }
    const reason = [...new Set(filtered.map(({ decision }) => decision.reason))].join(' ');
    const [first] = filtered;
    if (!first) throw new Error('A delivery was admitted for no trigger.');
    return { ...first, decision: { ...first.decision, reason } };
  }

  /** The filters that the payload alone cannot settle. */
  private async objection(
    zombie: Zombie,
    trigger: WebhookTrigger,
    { unlessOwn, person }: WebhookDecision & { kind: 'offer' },
  ): Promise<string | undefined> {
    const { tools, delivery } = zombie.profile;
    const mayBeEcho = unlessOwn && (tools.includes('http_request') || delivery?.pull_request);
    if (mayBeEcho && (await this.ownPosts.isOwn(zombie.name, [unlessOwn]))) {
      return ownReason('The zombie posted this text itself.');
    }
    try {
      return person && (await this.writeAccess.problem(zombie, person));
    } catch (error) {
      if (error instanceof HttpException) this.refusals.record(zombie.name, actorOf(trigger), error.message, true);
      throw error;
    }
  }

  private async act({ zombie, delivery, mask }: Admitted, { trigger, decision }: Choice): Promise<WebhookAnswer> {
    const about = { source: 'webhook', actor: actorOf(trigger), event: decision.event } as const;
    if (decision.kind === 'filter') {
      const [event, reason] = [about.event && mask(about.event), oneLine(mask(decision.reason), 1000)];
      await recordReceipt(this.bus.streams, zombie.name, { ...about, event, outcome: 'filtered', reason });
      return decision.challenge ? { challenge: decision.challenge } : { accepted: false, reason };
    }
    const { identity, text, grouping, ungrouped } = decision;
    // A new install opens new groups, since the run of an old one may have been killed.
    const group = grouping && {
      ...grouping,
      key: digestOf(zombie.installed_at, zombie.triggers.indexOf(trigger), grouping.values),
    };
    const traceparent = delivery.header('traceparent');
    const offer = { ...about, identity, payload: text, group, remark: ungrouped, traceparent };
    return answerOf(await this.triggers.offer(zombie, offer, mask));
  }
}
