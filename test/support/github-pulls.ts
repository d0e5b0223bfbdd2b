// The GitHub stand-in's pull requests and their reviews.
import type { Call, Routes } from './github-call';
import { associationOf, inState, invalid, notFound, ok, ordered, page, refusal, tooLong } from './github-call';
import { edit } from './github-issues';
import { shapedAs } from './github-openapi';
import type { Comment, Pull, Review } from './github-repo';
import { git } from './repo';

const PULLS = ['pull_requests'];
const STATES: Record<string, string> = {
  APPROVE: 'APPROVED',
  REQUEST_CHANGES: 'CHANGES_REQUESTED',
  COMMENT: 'COMMENTED',
};

const refuse = (error: object) => invalid('PullRequest', error);
const pullOf = ({ item }: Call) => item as Pull;
const view = ({ repo, hub }: Call, pull: Pull) => ({
  ...repo.pullView(pull),
  author_association: associationOf(hub, pull.user),
});

function create(call: Call) {
  const { repo, hub, user } = call;
  const { title, body = null, head, base, draft = false } = call.body;
  const [ref, branches] = [head.replace(`${repo.owner}:`, ''), repo.branches()];
  const ends = { head: { ref, sha: branches.get(ref)! }, base: { ref: base, sha: branches.get(base)! } };
  if (!title || title.length > 256) return refuse({ field: 'title', code: 'invalid' });
  if (!ends.base.sha) return refuse({ field: 'base', code: 'invalid' });
  if (!ends.head.sha) return refuse({ field: 'head', code: 'invalid' });
  if (draft && !hub.hasDrafts) return refuse({ message: 'Draft pull requests are not supported in this repository.' });
  if (git(repo.dir, 'rev-list', `${ends.base.sha}..${ends.head.sha}`) === '') {
    return refuse({ message: `No commits between ${base} and ${ref}` });
  }
  // Only an open one with the same base stands in the way.
  if (repo.pulls.some((pull) => pull.state === 'open' && pull.head.ref === ref && pull.base.ref === base)) {
    return refuse({ message: `A pull request already exists for ${repo.owner}:${ref}.` });
  }
  return tooLong('PullRequest', body) ?? ok(view(call, repo.open(user, title, body, { ...ends, draft }) as Pull), 201);
}

function list(call: Call) {
  const [head, base, sort] = ['head', 'base', 'sort'].map((name) => call.url.searchParams.get(name));
  // A head without its owner filters nothing.
  const pulls = call.repo.pulls
    .filter((pull) => !head?.includes(':') || head === `${call.repo.owner}:${pull.head.ref}`)
    .filter((pull) => inState(call, pull) && (!base || base === pull.base.ref));
  const direction = (sort ?? 'created') === 'created' ? 'desc' : 'asc';
  return page(call, ordered(call, pulls, direction), (shown) => shown.map((pull) => view(call, pull)));
}

function read(call: Call) {
  const pull = pullOf(call);
  const mergeable = call.repo.mergeable(pull, call.user);
  const known = mergeable === null ? {} : { mergeable_state: mergeable ? (pull.draft ? 'draft' : 'clean') : 'dirty' };
  return ok({ ...view(call, pull), mergeable, ...known });
}

function merge(call: Call) {
  const pull = pullOf(call);
  if (!call.mayWrite) return notFound;
  if (pull.draft) return refusal(405, 'Pull Request is still a draft');
  const sha = pull.state === 'open' && call.repo.merge(pull, call.user);
  if (!sha) return refusal(405, 'Pull Request is not mergeable');
  return ok({ sha, merged: true, message: 'Pull Request successfully merged' });
}

/** From the hunk's header to the line of the new file. */
function hunkTo({ repo }: Call, { base, head }: Pull, path: string, line: number) {
  const diff = git(repo.dir, 'diff', `${base.sha}...${head.sha}`, '--', path);
  for (const hunk of diff.split(/^(?=@@ )/m).slice(1)) {
    const lines = hunk.split('\n');
    let next = Number(/\+(\d+)/.exec(hunk)![1]);
    const end = lines.findIndex((text) => /^[ +]/.test(text) && next++ === line);
    if (end > 0) return lines.slice(0, end + 1).join('\n');
  }
  return undefined;
}

function addReview(call: Call) {
  const { repo, hub, user } = call;
  const { event, body = '', comments = [] } = call.body;
  const pull = pullOf(call);
  const unfit = (why: string) => refusal(422, 'Unprocessable Entity', { errors: [why] });
  if (event && event !== 'COMMENT' && user.login === pull.user.login) return unfit('It is your own pull request');
  const remarks = (comments as { path: string; line: number }[]).map((remark) => ({
    ...remark,
    diff_hunk: hunkTo(call, pull, remark.path, remark.line),
  }));
  if (remarks.some(({ diff_hunk }) => !diff_hunk)) return unfit('Line could not be resolved');

  const pull_request_url = `${repo.apiUrl}/pulls/${pull.number}`;
  const shared = { commit_id: pull.head.sha, pull_request_url, author_association: associationOf(hub, user) };
  const written = repo.written('PRR', user, (id) => `/pull/${pull.number}#pullrequestreview-${id}`);
  const submitted_at = event && written.created_at;
  const review: Review = { ...written, ...shared, body, state: STATES[event] ?? 'PENDING', submitted_at };
  pull.reviews.push(review);
  hub.remarks[review.id] = remarks.map((remark) => ({
    ...repo.written('PRRC', user, (id) => `/pull/${pull.number}#discussion_r${id}`),
    ...{ ...shared, ...remark, original_line: remark.line, pull_request_review_id: review.id },
  }));
  const told = shapedAs('pull-request-review', { ...review, state: review.state.toLowerCase() });
  if (event) repo.changed(pull, user, 'submitted', 'pull_request_review', { review: told });
  return ok(review);
}

/** Only its author sees a pending review. */
const reviewsOf = ({ user }: Call, { reviews }: Pull) =>
  reviews.filter((review) => review.submitted_at ?? review.user.login === user.login);

function listRemarks(call: Call, pulls: Pull[]) {
  const remarks = pulls.flatMap((pull) => reviewsOf(call, pull)).flatMap(({ id }) => call.hub.remarks[id] as Comment[]);
  return page(call, ordered(call, remarks, 'asc'));
}

export const pullRoutes: Routes = {
  'GET ~/pulls': [PULLS, list],
  'POST ~/pulls': [PULLS, create],
  'GET ~/pulls/{pull_number}': [[...PULLS, 'contents'], read],
  'PATCH ~/pulls/{pull_number}': [PULLS, (call) => edit(call) ?? ok(view(call, pullOf(call)))],
  'PUT ~/pulls/{pull_number}/merge': [['contents'], merge],
  'GET ~/pulls/{pull_number}/reviews': [PULLS, (call) => page(call, reviewsOf(call, pullOf(call)))],
  'POST ~/pulls/{pull_number}/reviews': [PULLS, addReview],
  'GET ~/pulls/{pull_number}/reviews/{review_id}/comments': [
    PULLS,
    (call) => page(call, call.hub.remarks[call.params.review_id!] ?? []),
  ],
  'GET ~/pulls/{pull_number}/comments': [PULLS, (call) => listRemarks(call, [pullOf(call)])],
  'GET ~/pulls/comments': [PULLS, (call) => listRemarks(call, call.repo.pulls)],
};
