import { HttpException, Inject, Injectable } from '@nestjs/common';
import { BadInput, RunId, upstreamOf, type Zombie } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { apiAt, ForgeError, mayWrite, messageOfReview, remarksOf, repoAt } from '@zombie/forges';
import { OwnPosts, type IntakeResult } from '@zombie/intake';
import { WaitingReviews } from '@zombie/orders';
import { deliveredBy, type RunState } from '@zombie/run';
import { Vault } from '@zombie/vault';
import type { Review, ReviewReading } from '@zombie/webhooks';
import { SETTINGS, type IngressSettings } from '../settings';

/** GitHub gives a webhook ten seconds. */
const ASKING_MS = 8000;

const filtered = (reason: string): IntakeResult => ({ outcome: 'filtered', reason });

/** Decides whether a review resumes the run whose pull request it is on. */
@Injectable()
export class Reviews {
  constructor(
    private readonly events: EventStore,
    private readonly vault: Vault,
    private readonly ownPosts: OwnPosts,
    private readonly waiting: WaitingReviews,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Undefined if the run is not this zombie's. Throws a 503 if GitHub cannot be asked. */
  async take(zombie: Zombie, reading: ReviewReading, actor: string): Promise<IntakeResult | undefined> {
    const { run } = reading;
    const state = RunId.safeParse(run).success ? (await this.events.load(run))?.state : undefined;
    // A run that brought its own profile is not the zombie's, whatever that profile is called.
    if (!state?.request.trigger || state.request.profile.name !== zombie.name) return undefined;
    if ('reason' in reading) return filtered(reading.reason);
    if (await this.waiting.hasSeen(run, reading.review.id)) return { outcome: 'duplicate', run_id: run };
    const signal = AbortSignal.timeout(ASKING_MS);
    try {
      const found = await this.messageOf(zombie, state, reading.review, signal);
      if ('reason' in found) return filtered(found.reason);
      const { id, login } = reading.review;
      const isNew = await this.waiting.add({ zombie: zombie.name, run, id, login, actor, message: found.message });
      return { outcome: isNew ? 'accepted' : 'duplicate', run_id: run };
    } catch (error) {
      const isKnown = error instanceof ForgeError || error instanceof BadInput;
      if (!isKnown && !signal.aborted) throw error;
      const why = isKnown ? error.message : 'GitHub did not answer in time.';
      throw new HttpException(`The review could not be checked. ${why} Redeliver it from the webhook's page.`, 503);
    }
  }

  private async messageOf(
    zombie: Zombie,
    state: RunState,
    review: Review,
    signal: AbortSignal,
  ): Promise<{ message: string } | { reason: string }> {
    const { github: access } = this.settings;
    const { login, number } = review;
    const url = upstreamOf(state.request.source)?.url ?? '';
    const repo = repoAt(url, access);
    const known = state.delivery.pullRequest?.url ?? state.delivery.pullRequestUrl;
    const isRuns =
      `${repo?.owner}/${repo?.repo}`.toLowerCase() === review.repository.toLowerCase() &&
      deliveredBy(state)?.branch === review.branch &&
      (known?.endsWith(`/${number}`) ?? true);
    const { credentials, mask } = await this.vault.read();
    const github = isRuns && apiAt(url, { profile: zombie.profile, credentials, github: access }, signal);
    if (!github) return { reason: `It is not on the pull request of ${state.request.run}.` };

    const remarks = await github.persist(ASKING_MS / 2, async () =>
      (await mayWrite(github, login)) ? remarksOf(github, number, review.id) : undefined,
    );
    if (!remarks) return { reason: `${login} has no write access to ${review.repository}.` };
    const texts = [review.body, ...remarks.map(({ body }) => body)].filter(Boolean);
    if (texts.length === 0) return { reason: 'The review has no text and no inline comments.' };
    const own = await Promise.all(texts.map((text) => this.ownPosts.isOwn(zombie.name, [text])));
    if (own.every(Boolean)) return { reason: 'The zombie posted this review itself.' };
    return { message: messageOfReview(review, remarks, mask) };
  }
}
