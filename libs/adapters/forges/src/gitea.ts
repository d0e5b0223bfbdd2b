import { z } from 'zod';
import { unless, type Answered } from './client';
import type { Activity, Item, Person, Pull } from './forge';
import { isDescriptionEdited, noteDescription } from './gitea-edits';
import { Recent } from './recent';
import { RestForge, type PullAnswer } from './rest-forge';
import { Comment, commented, isSame, Issue, remarkOf, ReviewComment, sinceParam, wholeSecond } from './shapes';

const CHECKING_MS = 5000;
const TIMELINE_PAGE = 50;

const Entry = Comment.extend({
  type: z.string(),
  review_id: z.number().default(0),
  label: z.object({ name: z.string() }).nullish(),
});
type Entry = z.infer<typeof Entry>;

const Review = z.object({
  id: z.number(),
  state: z.string(),
  comments_count: z.int(),
  updated_at: z.string(),
});
const Inline = ReviewComment.extend({ position: z.int(), original_position: z.int() });
type Inline = z.infer<typeof Inline>;

const STATES: Record<string, 'approved' | 'changes_requested' | 'commented'> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes_requested',
  COMMENT: 'commented',
};
const CHANGES: Record<string, 'closed' | 'merged' | 'reopened'> = {
  close: 'closed',
  merge_pull: 'merged',
  reopen: 'reopened',
};

/** When each review, as it stood, got its last inline comment. That saves reading old ones again. */
const lastRemarks = new Recent<Date>(20_000);
/** When each pair of commits was first seen not to be mergeable. */
const unmergeableSince = new Recent<number>(5000);

function activityOf(entry: Entry): Activity[] {
  const { id, type, user, created_at, label, body } = entry;
  const deed = { id: `event-${id}`, at: created_at, by: user };
  if (type === 'comment') return [commented(entry)];
  // The body is empty when a label is taken off.
  if (type === 'label' && label && body === '1') return [{ ...deed, kind: 'labeled', label: label.name }];
  return CHANGES[type] ? [{ ...deed, kind: CHANGES[type] }] : [];
}

const remarkIn = (inline: Inline): ReturnType<typeof remarkOf> =>
  remarkOf(inline, inline.position || inline.original_position || undefined);

export class GiteaForge extends RestForge {
  protected async *updates(since: Date): AsyncIterable<Answered<Item[]>> {
    const filter = { state: 'all', since: sinceParam(since) };
    for await (const page of this.api.pages((each) =>
      this.api.get('/issues', z.array(Issue), { ...filter, ...each }),
    )) {
      for (const item of page.body) noteDescription(this.api, item);
      yield page;
    }
  }

  protected async doings({ number, isPull }: Item, since: Date): Promise<Activity[]> {
    // In this order, a review that is submitted between the two readings is still pending in the first.
    const reviews = isPull ? await this.api.list('/pulls/{number}/reviews', Review, { number }) : [];
    const timeline = await this.timeline(number, since);
    // Entries and inline comments are numbered together.
    const numbered = timeline.flatMap((entry) => activityOf(entry).map((deed) => ({ order: entry.id, deed })));
    for (const review of reviews) {
      const state = STATES[review.state];
      if (!state) continue;
      // Its own time is when it was drafted, and a draft may have an entry of its own.
      const entry = timeline.findLast(({ type, review_id }) => type === 'review' && review_id === review.id);
      const inline = await this.inlineComments(number, review, entry ? undefined : since);
      // A reply is filed under the review that it answers, whoever wrote it, and is not in the timeline.
      const isReply = ({ id }: Inline): boolean => id > (entry?.id ?? 0);
      if (entry) {
        const remarks = inline.filter((each) => !isReply(each)).map(remarkIn);
        const { created_at: at, user: by, body } = entry;
        const deed: Activity = { kind: 'review', id: `review-${review.id}`, at, by, state, body, remarks };
        numbered.push({ order: entry.id, deed });
      }
      for (const reply of inline.filter(isReply)) {
        const { id, created_at: at, user: by } = reply;
        const remarks = [remarkIn(reply)];
        const deed: Activity = { kind: 'review', id: `reply-${id}`, at, by, state: 'commented', body: '', remarks };
        numbered.push({ order: id, deed });
      }
    }
    return numbered.sort((a, b) => a.order - b.order).map(({ deed }) => deed);
  }

  /** `mergeable` is false for a draft too, and for a second or two after each push, while Gitea checks. */
  protected standing(pull: PullAnswer): Promise<Pick<Pull, 'branch' | 'baseCommit' | 'conflicts'>> {
    const { number, head, base } = pull;
    const key = this.api.keyOf(number, head.sha, base.sha);
    const isClean = pull.mergeable === true || pull.merge_base === base.sha;
    const since = unmergeableSince.get(key) ?? Date.now();
    if (isClean || pull.draft) unmergeableSince.delete(key);
    else unmergeableSince.set(key, since);
    const isSettled = !pull.draft && Date.now() - since >= CHECKING_MS;
    const conflicts = isClean ? false : isSettled || undefined;
    // `ref` is no longer the branch's name once that is deleted.
    return Promise.resolve({ branch: head.label || head.ref, baseCommit: base.sha, conflicts });
  }

  async isEditedSince({ number, author }: Item, given: Date, by: Person): Promise<boolean> {
    const at = wholeSecond(given);
    const isRenamed = ({ type, created_at, user }: Entry): boolean =>
      type === 'change_title' && created_at >= at && !isSame(user.login, by.login);
    if ((await this.timeline(number, at)).some(isRenamed)) return true;
    // Besides those who may write, only its author can edit it.
    if (isSame(author.login, by.login) || (await this.mayWrite(author.login))) return false;
    return isDescriptionEdited(this.api, await this.item(number), at);
  }

  /**
   * Inline comments are dropped after a page is cut, so neither its length nor its count tells the last page. Asked for
   * no page, Gitea 1.25 sends all.
   */
  private async timeline(number: number, since: Date): Promise<Entry[]> {
    const entries = new Map<number, Entry>();
    for (let page = 1; ; page++) {
      const values = { number, since: sinceParam(since), limit: TIMELINE_PAGE, ...(page > 1 && { page }) };
      const known = entries.size;
      const found = await this.api.ask('GET', '/issues/{number}/timeline', z.array(Entry).nullable(), values);
      for (const entry of found ?? []) entries.set(entry.id, entry);
      if (page > 1 && entries.size === known) return [...entries.values()];
    }
  }

  /** None if it is known that all are from before `since`. */
  private async inlineComments(number: number, review: z.infer<typeof Review>, since?: Date): Promise<Inline[]> {
    const key = this.api.keyOf(review);
    const last = lastRemarks.get(key);
    if (review.comments_count === 0 || (since && last && last < since)) return [];
    const path = '/pulls/{number}/reviews/{id}/comments';
    const inline =
      (await this.api.ask('GET', path, z.array(Inline), { number, id: review.id }).catch(unless(404))) ?? [];
    lastRemarks.set(key, new Date(Math.max(0, ...inline.map(({ created_at }) => +created_at))));
    return inline.sort((a, b) => a.id - b.id);
  }
}
