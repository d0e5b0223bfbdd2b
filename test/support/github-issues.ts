// The GitHub stand-in's issues, with their comments, labels, events and reactions.
import type { Call, Routes } from './github-call';
import { associationOf, inState, invalid, notFound, ok, ordered, page, refusal, tooLong } from './github-call';
import { shapedAs } from './github-openapi';
import { isPull, stamp, type Comment, type Item, type Reaction } from './github-repo';

const EITHER = ['issues', 'pull_requests'];
const forbidden = refusal(403, 'Must have push access to repository.');

const issueView = ({ repo, hub }: Call, item: Item) => ({
  author_association: associationOf(hub, item.user),
  ...repo.issueView(item),
});

const commentView = ({ hub }: Call, comment: Comment) => ({
  author_association: associationOf(hub, comment.user),
  ...comment,
  reactions: undefined,
});

function addLabels({ repo, user }: Call, item: Item, names: string[]) {
  for (const name of names.filter((each) => !item.labels.some((label) => label.name === each))) {
    const label = { name, color: 'ededed' };
    item.labels.push(label);
    repo.note(item, user, 'labeled', { label });
    repo.changed(item, user, 'labeled', undefined, { label });
  }
}

/** Changes an issue or a pull request, or else gives the refusal. */
export function edit({ repo, item, user, mayWrite, body: { title, body, state } }: Call) {
  if (!mayWrite && item.user.login !== user.login) return forbidden;
  const refused = tooLong('Issue', body);
  if (refused) return refused;
  const [isRenamed, isRewritten] = [(title ?? item.title) !== item.title, body !== undefined && body !== item.body];
  if (isRenamed) repo.note(item, user, 'renamed', { rename: { from: item.title, to: title } });
  if (isRewritten) item.edits.unshift({ at: stamp(), by: user });
  Object.assign(item, isRenamed && { title }, isRewritten && { body });
  if (isRenamed || isRewritten) repo.changed(item, user, 'edited');
  if (state) repo.setState(item, user, state);
  return undefined;
}

function commented(call: Call, item: Item, comment: Comment, action: string) {
  const view = commentView(call, comment);
  call.repo.changed(item, call.user, action, 'issue_comment', { comment: shapedAs('issue-comment', view) });
  return view;
}

const withComment = (answer: (call: Call, comment: Comment) => ReturnType<typeof ok>) => (call: Call) => {
  const isIt = ({ id }: Comment) => id === Number(call.params.comment_id);
  const item = Object.values(call.repo.items).find(({ comments }) => comments.some(isIt));
  return item ? answer({ ...call, item }, item.comments.find(isIt)!) : notFound;
};

function react({ repo, user, body: { content } }: Call, { reactions }: { reactions: Reaction[] }) {
  const same = reactions.find((each) => each.content === content && each.user.login === user.login);
  if (same) return ok(same);
  reactions.push({ ...repo.written('REA', user), content });
  return ok(reactions.at(-1), 201);
}

function listReactions(call: Call, { reactions }: { reactions: Reaction[] }) {
  const wanted = call.url.searchParams.get('content');
  return page(
    call,
    reactions.filter(({ content }) => !wanted || content === wanted),
  );
}

function timeline(call: Call) {
  const { item } = call;
  const comments = item.comments.map((each) => ({ ...commentView(call, each), event: 'commented', actor: each.user }));
  const reviews = (isPull(item) ? item.reviews : [])
    .filter(({ submitted_at }) => submitted_at)
    .map((each) => ({ ...each, event: 'reviewed', state: each.state.toLowerCase() }));
  const all = [...comments, ...reviews, ...item.events].sort((a, b) => a.created_at.localeCompare(b.created_at));
  const left = call.url.searchParams.get('exclude')?.split(',') ?? [];
  return page(
    call,
    all.filter(({ event }) => !left.includes(event)),
  );
}

export const issueRoutes: Routes = {
  'GET ~/issues': [
    ['issues'],
    (call) => {
      const wanted = call.url.searchParams.get('labels')?.split(',') ?? [];
      const items = Object.values(call.repo.items).filter(
        (item) => inState(call, item) && wanted.every((name) => item.labels.some((label) => label.name === name)),
      );
      return page(call, ordered(call, items, 'desc'), (shown) => shown.map((item) => issueView(call, item)));
    },
  ],
  'POST ~/issues': [
    ['issues'],
    (call) => {
      const { title, body = null, labels = [] } = call.body;
      if (!String(title).trim()) return invalid('Issue', { code: 'missing_field', field: 'title' });
      const item = call.repo.open(call.user, title, body);
      if (call.mayWrite) addLabels(call, item, labels);
      return ok(issueView(call, item), 201);
    },
  ],
  'GET ~/issues/{issue_number}': [EITHER, (call) => ok(issueView(call, call.item))],
  'PATCH ~/issues/{issue_number}': [EITHER, (call) => edit(call) ?? ok(issueView(call, call.item))],
  'POST ~/issues/{issue_number}/labels': [
    EITHER,
    (call) => {
      if (!call.mayWrite) return forbidden;
      addLabels(call, call.item, call.body.labels);
      return ok(call.item.labels);
    },
  ],
  'DELETE ~/issues/{issue_number}/labels/{name}': [
    EITHER,
    ({ repo, item, user, mayWrite, params }) => {
      const label = item.labels.find(({ name }) => name === params.name);
      if (!mayWrite || !label) return mayWrite ? notFound : forbidden;
      item.labels = item.labels.filter((each) => each !== label);
      repo.note(item, user, 'unlabeled', { label });
      repo.changed(item, user, 'unlabeled', undefined, { label });
      return ok(item.labels);
    },
  ],

  'GET ~/issues/{issue_number}/comments': [
    EITHER,
    (call) => page(call, ordered(call, call.item.comments, 'asc'), (all) => all.map((one) => commentView(call, one))),
  ],
  'GET ~/issues/comments': [
    EITHER,
    (call) => {
      const comments = Object.values(call.repo.items).flatMap((item) => item.comments);
      comments.sort((a, b) => a.id - b.id);
      return page(call, ordered(call, comments, 'asc'), (shown) => shown.map((each) => commentView(call, each)));
    },
  ],
  'POST ~/issues/{issue_number}/comments': [
    EITHER,
    (call) => {
      const { repo, item, user, body } = call;
      const refused = body.body.trim() ? tooLong('IssueComment', body.body) : refusal(422, 'Body cannot be blank');
      if (refused) return refused;
      const written = repo.written('IC', user, (id) => `${item.html_url.replace(repo.url, '')}#issuecomment-${id}`);
      const comment = { ...written, body: body.body, issue_url: `${repo.apiUrl}/issues/${item.number}`, reactions: [] };
      item.comments.push(comment);
      return ok(commented(call, item, comment, 'created'), 201);
    },
  ],
  'GET ~/issues/comments/{comment_id}': [EITHER, withComment((call, comment) => ok(commentView(call, comment)))],
  'PATCH ~/issues/comments/{comment_id}': [
    EITHER,
    withComment((call, comment) => {
      if (!call.mayWrite && comment.user.login !== call.user.login) return forbidden;
      const refused = tooLong('IssueComment', call.body.body);
      if (refused) return refused;
      Object.assign(comment, { body: call.body.body, updated_at: stamp() });
      return ok(commented(call, call.item, comment, 'edited'));
    }),
  ],
  'DELETE ~/issues/comments/{comment_id}': [
    EITHER,
    withComment((call, comment) => {
      if (!call.mayWrite && comment.user.login !== call.user.login) return forbidden;
      call.item.comments.splice(call.item.comments.indexOf(comment), 1);
      commented(call, call.item, comment, 'deleted');
      return { status: 204 };
    }),
  ],

  'GET ~/issues/{issue_number}/reactions': [EITHER, (call) => listReactions(call, call.item)],
  'POST ~/issues/{issue_number}/reactions': [EITHER, (call) => react(call, call.item)],
  'GET ~/issues/comments/{comment_id}/reactions': [EITHER, withComment(listReactions)],
  'POST ~/issues/comments/{comment_id}/reactions': [EITHER, withComment(react)],

  'GET ~/issues/{issue_number}/timeline': [EITHER, timeline],
  'GET ~/issues/{issue_number}/events': [
    EITHER,
    // GitHub lists "closed" and "merged" here, and describes no shape for them. That of a lock is the nearest.
    (call) => page(call, call.item.events, (shown) => shown.map((event) => ({ ...event, lock_reason: null }))),
  ],
  'GET ~/issues/events': [
    EITHER,
    (call) => {
      const all = Object.values(call.repo.items).flatMap((item) =>
        item.events.map((event) => ({ ...event, issue: issueView(call, item) })),
      );
      return page(call, all.sort((a, b) => a.created_at.localeCompare(b.created_at)).reverse());
    },
  ],
};
