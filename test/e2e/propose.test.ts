import { deadEndOf, ForgeApi, propose } from '@zombie/forges';
import { expect, test } from 'vitest';
import { startGitHub, TOKEN, type Reply } from '../support/github';
import { createRepo, git } from '../support/repo';

const BRANCH = 'zombie/run_1/work';

async function setUp() {
  const work = createRepo();
  git(work, 'tag', 'v1');
  git(work, 'switch', '-c', BRANCH);
  git(work, 'commit', '--allow-empty', '-m', 'Work');
  git(work, 'switch', 'main');
  const hub = await startGitHub(work);
  const stop = new AbortController();
  const access = { apiUrl: hub.env.GITHUB_API_URL, token: TOKEN };
  const github = new ForgeApi(access, { owner: 'acme', repo: 'shop' }, stop.signal);
  const send = (mark: string, more: object = {}) =>
    propose(github, {
      ...{ title: 'Work', body: `News. ${mark}`, mark, branch: BRANCH, commit: mark, ref: 'main', needsReview: false },
      beforePost: () => Promise.resolve(),
      ...more,
    });
  return { hub, github, send, stop };
}

test('a rate limit, a 502, a lost answer and a list that lags leave one pull request', async () => {
  const { hub, send } = await setUp();
  const limited = { status: 403, headers: { 'retry-after': '0' }, body: { message: 'A secondary rate limit' } };
  const lists: Reply[] = [{ status: 502 }, { status: 200, body: [] }, { status: 200, body: [] }, limited];
  hub.intercept = ({ route }, act) => {
    if (route === 'GET /pulls') return lists.shift();
    const reply = act();
    return reply.status === 201 ? 'drop' : reply;
  };
  const proposed = await send('one');
  expect(hub.requests.filter(({ route }) => route === 'POST /pulls')).toHaveLength(2);
  expect(hub.pulls).toMatchObject([{ html_url: proposed.url, comments: [] }]);
  expect(proposed.problem).toBeNull();
});

test("later news is one comment, leaves a person's words alone, and makes a draft of what needs review", async () => {
  const { hub, github, send } = await setUp();
  const { url } = await send('one');
  const pull = Object.assign(hub.pulls[0]!, { title: 'Mine', body: 'My words' });
  pull.comments.push(...Array(120).fill({ body: 'Talk' }));
  hub.intercept = ({ route }, act) => (route === 'POST /issues/1/comments' ? act() && 'drop' : undefined);

  expect(await send('two', { needsReview: true })).toEqual({ url, problem: null });
  expect(hub.pulls).toMatchObject([{ title: 'Mine', body: 'My words', draft: true }]);
  expect(pull.comments.slice(120)).toMatchObject([{ body: 'News. two' }]);

  expect(await deadEndOf(github, BRANCH)).toBeUndefined();
  pull.state = 'closed';
  expect(await send('three')).toEqual({ url, problem: expect.stringContaining('Reopen it') });
  pull.merged_at = '2027-01-01T00:00:00Z';
  expect((await send('three')).problem).toContain('is merged');
  expect([hub.pulls.length, pull.comments.length]).toEqual([1, 121]);
  expect(await deadEndOf(github, BRANCH)).toMatch(/is merged.*Start a new run/);
  expect(await deadEndOf(github, 'zombie/run_2/other')).toBeUndefined();
  hub.intercept = () => ({ status: 429, headers: { 'retry-after': '3600' } });
  expect(await deadEndOf(github, BRANCH)).toBeUndefined();
});

test('without drafts the title says so, and a tag gives way to the default branch', async () => {
  const { hub, send } = await setUp();
  hub.hasDrafts = false;
  await send('one', { ref: 'v1', needsReview: true });
  const body = expect.stringContaining('`v1`, which is not a branch');
  expect(hub.pulls).toMatchObject([{ title: '[Needs review] Work', base: { ref: 'main' }, body }]);

  hub.pulls[0]!.title = 'Mine';
  await send('two', { needsReview: true });
  expect(hub.pulls[0]!.title).toBe('[Needs review] Mine');
  await send('three', { isAccepted: true });
  expect(hub.pulls[0]!.title).toBe('Mine');
});

test('a wait that is too long is a problem at once, and a cancel ends any other', async () => {
  const { hub, send, stop } = await setUp();
  hub.intercept = () => ({ status: 429, headers: { 'retry-after': '3600' } });
  expect(await send('one')).toEqual({ url: null, problem: expect.stringContaining('Try again in 60 min.') });

  hub.intercept = () => {
    setTimeout(() => stop.abort(), 100);
    return { status: 429, headers: { 'retry-after': '280' } };
  };
  await expect(send('one')).rejects.toThrow('aborted');
});
