import { z } from 'zod';
import { unless, type Answered } from './client';
import type { Activity, Item, Person, Pull } from './forge';
import { RestForge, type PullAnswer } from './rest-forge';
import { Comment, commented, isSame, Issue, remarkOf, ReviewComment, sinceParam } from './shapes';
import { Text, Time, User, wholeSecond } from './shapes';

/** Each repo's first page is kept in memory, and is sent again after any change. */
const UPDATES_PAGE = 30;
const EVENTS_PAGE = 100;

const Event = z.object({
  id: z.number(),
  event: z.string(),
  actor: User,
  created_at: Time,
  label: z.object({ name: z.string() }).optional(),
});
type Event = z.infer<typeof Event>;

const Review = z.object({ id: z.number(), user: User, body: Text, state: z.string(), submitted_at: Time.nullish() });
const Inline = ReviewComment.extend({ line: z.int().nullish(), original_line: z.int().nullish() });
/** A pending review is a draft, and a dismissed one is withdrawn. */
const STATES: Record<string, 'approved' | 'changes_requested' | 'commented'> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  COMMENTED: 'commented',
};

const EDITS = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issueOrPullRequest(number: $number) { ... on Comment {
    lastEditedAt userContentEdits(first: 100) { totalCount nodes { editedAt editor { login } } }
  } } }
}`;
const Edits = z.object({
  repository: z.object({
    issueOrPullRequest: z.object({
      lastEditedAt: Time.nullable(),
      userContentEdits: z
        .object({ totalCount: z.int(), nodes: z.array(z.object({ editedAt: Time, editor: User })) })
        .nullable(),
    }),
  }),
});

function activityOf({ id, event, actor, created_at, label }: Event, isMerged: boolean): Activity[] {
  const deed = { id: `event-${id}`, at: created_at, by: actor };
  if (event === 'labeled' && label) return [{ ...deed, kind: 'labeled', label: label.name }];
  // A merge is on record as a closing too.
  if (event === 'merged' || event === 'reopened' || (event === 'closed' && !isMerged))
    return [{ ...deed, kind: event }];
  return [];
}

export class GitHubForge extends RestForge {
  /** With `since` in it, the URL would change at each poll, and no answer would be a 304. */
  protected async *updates(since: Date): AsyncIterable<Answered<Item[]>> {
    const order = { state: 'all', sort: 'updated', direction: 'desc' };
    const read = (page: object): Promise<Answered<Item[]>> =>
      this.api.watch('/issues', z.array(Issue), { ...order, ...page });
    for await (const page of this.api.pages(read, UPDATES_PAGE)) {
      yield page;
      if (page.body.some(({ updatedAt }) => updatedAt < since)) return;
    }
  }

  protected async doings({ number, isPull }: Item, since: Date): Promise<Activity[]> {
    const [comments, reviews, events] = await Promise.all([
      this.api.list('/issues/{number}/comments', Comment, { number, since: sinceParam(since) }),
      isPull ? this.reviews(number, since) : [],
      this.events(number, since),
    ]);
    const isMerged = events.some(({ event }) => event === 'merged');
    // "Close with comment" does both in one second.
    return [...comments.map(commented), ...reviews, ...events.flatMap((event) => activityOf(event, isMerged))];
  }

  /** `base.sha` stays where the base was when the pull request last changed. */
  protected async standing(pull: PullAnswer): Promise<Pick<Pull, 'branch' | 'baseCommit' | 'conflicts'>> {
    const Ref = z.object({ object: z.object({ sha: z.string() }) });
    const ref = `heads/${pull.base.ref.split('/').map(encodeURIComponent).join('/')}`;
    const base = await this.api.watch(`/git/ref/${ref}`, Ref).catch(unless(403, 404));
    return {
      branch: pull.head.ref,
      baseCommit: base?.body.object.sha ?? pull.base.sha,
      conflicts: typeof pull.mergeable === 'boolean' ? !pull.mergeable : undefined,
    };
  }

  async isEditedSince({ number }: Item, given: Date, by: Person): Promise<boolean> {
    const at = wholeSecond(given);
    const [events, { repository }] = await Promise.all([
      this.events(number, at),
      this.api.query(EDITS, Edits, { number }),
    ]);
    const isOthers = (time: Date, who: Person): boolean => time >= at && !isSame(who.login, by.login);
    if (events.some(({ event, created_at, actor }) => event === 'renamed' && isOthers(created_at, actor))) return true;
    const { lastEditedAt, userContentEdits: history } = repository.issueOrPullRequest;
    if (!lastEditedAt || lastEditedAt < at) return false;
    const edits = history?.nodes ?? [];
    const isWhole = edits.length === history?.totalCount || edits.some(({ editedAt }) => editedAt < at);
    const hasLast = edits.some(({ editedAt }) => editedAt >= lastEditedAt);
    return !isWhole || !hasLast || edits.some(({ editedAt, editor }) => isOthers(editedAt, editor));
  }

  /** They come oldest first and have no filter, so a long list is read from its end. */
  private async events(number: number, since: Date): Promise<Event[]> {
    const read = (page: number): Promise<Answered<Event[]>> =>
      this.api.get('/issues/{number}/events', z.array(Event), { number, per_page: EVENTS_PAGE, page });
    const first = await read(1);
    const last = /[?&]page=(\d+)[^>]*>; rel="last"/.exec(String(first.headers.link))?.[1];
    const later: Event[] = [];
    for (let page = Number(last ?? 1); page > 1; page--) {
      later.unshift(...(await read(page)).body);
      if (later.some(({ created_at }) => created_at < since)) return later;
    }
    return [...first.body, ...later];
  }

  /**
   * A lone inline comment or a reply is a review too. A review's place in the list, and its comments' times, are from
   * when it was drafted.
   */
  private async reviews(number: number, since: Date): Promise<Activity[]> {
    const { api } = this;
    const all = await api.all((page) => api.watch('/pulls/{number}/reviews', z.array(Review), { number, ...page }));
    const reviews: Activity[] = [];
    for (const { id, user, body, submitted_at: at, ...review } of all) {
      const state = STATES[review.state];
      if (!state || !at || at < since) continue;
      const inline = await api.list('/pulls/{number}/reviews/{id}/comments', Inline, { number, id });
      const remarks = inline.map((each) => remarkOf(each, each.line ?? each.original_line ?? undefined));
      reviews.push({ kind: 'review', id: `review-${id}`, at, by: user, state, body, remarks });
    }
    return reviews;
  }
}
