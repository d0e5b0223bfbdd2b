import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { startGitHub, TOKEN } from '../support/github';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { createRepo, git } from '../support/repo';
import { write } from '../support/scripts';
import { addHookSecret, deliver, fromGithub, githubExample } from '../support/webhooks';
import { bundleFiles, createBundle, ended, install, post, receipts, recordOf, steer } from '../support/zombies';

const triggers = [{ type: 'webhook', source: 'github', signature: { secret_ref: 'hook' } }];

function review(branch: string, id: number, { login = 'ana', body = '', state = 'commented', type = 'User' } = {}) {
  const payload = githubExample('pull_request_review', 'submitted');
  payload.repository.full_name = payload.pull_request.head.repo.full_name = 'acme/shop';
  Object.assign(payload.pull_request, { number: 1 }).head.ref = branch;
  Object.assign(payload.review, { id, body: body || null, state, user: { login, type } });
  return payload;
}

test('each review by someone who may write resumes the run once, also while it runs and across a restart', async () => {
  const zr = new Installation();
  const hub = await startGitHub(createRepo());
  zr.env.GITHUB_API_URL = hub.env.GITHUB_API_URL;
  hub.permissions = { ana: 'write', 'helper[bot]': 'write', ben: 'read' };
  const { exchanges } = await zr.model(({ step, opening }) => {
    const wish = ['wish-three', 'wish-two', 'wish-one'].find((each) => opening.includes(each));
    return step === 0 ? write(`${wish}.txt`, 'done\n') : say(`Granted ${wish}.`);
  });
  const server = await zr.serve();
  await addHookSecret(zr);
  const repo = { url: hub.url, credential: 'git', pull_request: true, follow_reviews: true };
  const settings = { triggers, tools: ['write_file'], repo };
  const refusal = async (change: object) =>
    (await post(zr, '/v1/zombies', bundleFiles(createBundle('coder', { ...settings, ...change })))).text();
  expect(await refusal({ triggers: [{ type: 'webhook', source: 'github' }] })).toContain('signed webhooks');
  expect(await refusal({ repo: { ...repo, pull_request: false } })).toContain('Set repo.pull_request');
  expect(await refusal({ repo: { pull_request: true } })).toContain('Add the URL');
  const bundle = createBundle('coder', settings);
  expect((await install(zr, bundle)).warnings).toEqual([expect.stringContaining('credential add git')]);
  const unfit = await zr.startRun(hub.url, ['--profile', bundle]).exited;
  expect(unfit).toMatchObject({ code: 2, stderr: expect.stringContaining('not in the vault') });
  await zr.http('/v1/credentials/git', { method: 'PUT', body: JSON.stringify({ fields: { token: TOKEN } }) });

  const first = await ended(zr, await steer(zr, 'coder', 'Grant wish-one'));
  const [run, branch, pull] = [first.id, first.branch!, hub.pulls[0]!];
  const send = (payload: object, event = 'pull_request_review') => deliver(zr, 'coder', fromGithub(event, payload));

  const fork = review(branch, 1, { body: 'Do it' });
  fork.pull_request.head.repo.full_name = 'stranger/shop';
  const other = review(branch, 2, { body: 'Do it' });
  other.pull_request.number = 2;
  const ignored: [object, string][] = [
    [fork, 'from a fork'],
    [other, 'not on the pull request'],
    [review(`${branch}-2`, 3, { body: 'Do it' }), 'not on the pull request'],
    [review(branch, 4, { body: 'Do it', login: 'helper[bot]', type: 'Bot' }), 'bot account'],
    [review(branch, 5, { body: 'Do it', login: 'ben' }), 'ben has no write access'],
    [review(branch, 6, { body: 'Do it', login: 'stranger' }), 'stranger has no write access'],
    [review(branch, 7, { state: 'approved' }), 'no text'],
    [review(branch, 8, { body: pull.body }), 'posted this review itself'],
    [{ ...review(branch, 9, { body: 'Do it' }), action: 'edited' }, 'counts once'],
    [{ ...review(branch, 9), review: undefined, comment: { body: 'Do it' } }, 'with its review'],
  ];
  for (const [payload] of ignored) await send(payload);
  expect((await receipts(zr, 'coder')).slice(1)).toMatchObject(
    ignored.map(([, words]) => ({ outcome: 'filtered', reason: expect.stringContaining(words) })),
  );

  hub.remarks[10] = [{ path: 'wish.txt', line: 3, diff_hunk: '@@ -0,0 +1 @@\n+done', body: 'Grant wish-two' }];
  hub.token = 'another';
  expect(await send(review(branch, 10))).toMatchObject({ status: 503, detail: expect.stringContaining('Redeliver') });
  hub.token = TOKEN;

  // The next review comes when the agent has had its last turn.
  const delivering = latch();
  hub.intercept = ({ route }) => {
    if (route !== 'GET /pulls' || exchanges.length < 4) return undefined;
    delivering.open();
    return new Promise(() => {});
  };
  const accepted = { status: 202, accepted: true, run_id: run };
  expect(await Promise.all([send(review(branch, 10)), send(review(branch, 10))])).toEqual([accepted, accepted]);
  await delivering.opened;
  expect(await send(review(branch, 11, { state: 'changes_requested', body: 'Grant wish-three' }))).toEqual(accepted);
  await server.kill('SIGTERM');
  hub.intercept = undefined;
  await zr.serve();
  await eventually(async () => expect(await recordOf(zr, run)).toMatchObject({ resumes: 2, status: 'COMPLETED' }));

  expect(await send(review(branch, 10))).toEqual(accepted);
  const echo = { ...githubExample('issue_comment', 'created'), comment: pull.comments[0] };
  expect((await send(echo, 'issue_comment')).reason).toContain('posted this text itself');
  expect(
    (await receipts(zr, 'coder'))
      .slice(1 + ignored.length)
      .map(({ outcome }) => outcome)
      .sort(),
  ).toEqual([...['accepted', 'accepted', 'duplicate', 'duplicate', 'filtered', 'rejected']]);
  expect(git(hub.dir, 'log', '--format=%s', `main..${branch}`)).toBe(
    'Granted wish-three\nGranted wish-two\nGrant wish-one',
  );
  expect(hub.pulls).toMatchObject([
    { comments: ['wish-two', 'wish-three'].map((wish) => ({ body: expect.stringContaining(`Granted ${wish}`) })) },
  ]);
  expect(exchanges).toHaveLength(6);
  expect(JSON.stringify(exchanges[2])).toContain('On wish.txt, line 3');
});
