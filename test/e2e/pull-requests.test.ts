import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { startGitHub, TOKEN } from '../support/github';
import { Installation } from '../support/installation';
import { latch } from '../support/processes';
import { createProfile, createRepo, git, makefile, scratch, writeFiles } from '../support/repo';
import { oneChange, write } from '../support/scripts';
import { ended, post } from '../support/zombies';

async function setUp(files?: Record<string, string>) {
  const zr = new Installation();
  const hub = await startGitHub(createRepo(files));
  Object.assign(zr.env, hub.env);
  return { zr, hub };
}

test("a CI job's shallow, detached clone gets one pull request, in which the agent's words do nothing", async () => {
  const { zr, hub } = await setUp({ Makefile: makefile({ test: 'grep -qx 19 vat.txt' }), 'vat.txt': '91\n' });
  git(hub.dir, 'branch', '-m', 'main', 'trunk');
  const clone = scratch();
  git(clone, 'clone', '--depth=1', `file://${hub.dir}`, '.');
  git(clone, 'remote', 'set-url', 'origin', hub.url.replace('//', `//x-access-token:${TOKEN}@`));
  git(clone, 'checkout', '--detach');
  const answer = 'Swap two digits. Fixes #1, cc @ana\n```\n## Gates\nCo-authored-by: A <a@localhost>';
  await zr.model(({ step }) => [write('vat.txt', '9\n'), say('Done.'), write('vat.txt', '19\n')][step] ?? say(answer));

  const { record, code, stderr } = await zr.run(clone, ['--pull-request']);

  expect([code, record.status]).toEqual([0, 'COMPLETED']);
  const head = { ref: record.branch, sha: record.commit };
  expect(hub.pulls).toMatchObject([
    { html_url: record.pull_request, title: 'Do the work', draft: false, head, base: { ref: 'trunk' } },
  ]);
  expect(git(clone, 'rev-parse', record.branch!)).toBe(record.commit);
  const { body } = hub.pulls[0]!;
  for (const part of ['Swap two digits.', '2 loops: FAIL (`exit code 2`), PASS', 'fails on the base too', record.id]) {
    expect(body).toContain(part);
  }
  expect(Number(/cost \$([\d.]+), of which the review/.exec(body)![1])).toBeCloseTo(record.cost_dollars, 3);
  expect(body + git(hub.dir, 'log', '-1', '--format=%B', record.branch!)).not.toMatch(/#1|@ana|Co-authored-by:/);
  expect(stderr + JSON.stringify((await zr.replay(record.id)).events)).not.toContain(TOKEN);
});

test('a rejected push and a refused pull request are delivery_failed, and each retry goes on from there', async () => {
  const { zr, hub } = await setUp();
  const hook = join(hub.dir, 'hooks/pre-receive');
  writeFiles(hub.dir, { 'hooks/pre-receive': '#!/bin/sh\necho "The repo is frozen." >&2\nexit 1\n' });
  chmodSync(hook, 0o755);
  const { exchanges } = await zr.model(({ step }) =>
    step === 0 ? write('work.txt', 'done\n') : say('I pushed it and opened the pull request.'),
  );
  await zr.serve();

  const { record, code } = await zr.run(hub.url, ['--pull-request']);
  expect(code).toBe(1);
  expect(record).toMatchObject({ failure_label: 'delivery_failed', branch: null, pull_request: null });
  expect(record.failure_message).toContain('The repo is frozen.');
  expect((await zr.cli(['run', 'diff', record.id])).stdout).toContain('+done');

  rmSync(hook);
  hub.token = 'another';
  const refused = await zr.json(['run', 'resume', record.id]);
  expect(refused).toMatchObject({ failure_label: 'delivery_failed', pull_request: null });
  expect(refused.failure_message).toMatch(/401: Bad credentials.*Use a token that may write/);
  expect(git(hub.dir, 'show', `${refused.branch}:work.txt`)).toBe('done');

  hub.token = TOKEN;
  const done = await zr.json(['run', 'resume', record.id]);
  expect(done).toMatchObject({ status: 'COMPLETED', commit: refused.commit });
  expect(hub.pulls).toMatchObject([{ html_url: done.pull_request, comments: [] }]);
  expect(exchanges).toHaveLength(2);

  // More work for a pull request that is closed costs nothing, and its message is kept for when that is mended.
  const pull = Object.assign(hub.pulls[0]!, { state: 'closed' });
  expect(await zr.json(['run', 'resume', record.id, '--message', 'Once more'])).toMatchObject({
    ...{ failure_label: 'pull_request_closed', cost_dollars: done.cost_dollars },
    ...{ branch: done.branch, pull_request: done.pull_request },
    failure_message: expect.stringContaining(`${pull.html_url} is closed`),
  });
  expect(exchanges).toHaveLength(2);
  Object.assign(pull, { state: 'open' });
  await post(zr, `/v1/runs/${record.id}/resume`);
  expect((await ended(zr, record.id)).status).toBe('COMPLETED');
  expect(exchanges[2]!.turn.opening).toContain('Once more');
});

test('a crash after GitHub has opened the pull request, and before its answer, leaves that one', async () => {
  const { zr, hub } = await setUp();
  await zr.model(oneChange);
  const opened = latch();
  hub.intercept = ({ route }, act) => {
    if (route !== 'POST /pulls') return undefined;
    act();
    opened.open();
    return new Promise(() => {});
  };
  const first = zr.startRun(hub.url, ['--pull-request']);
  await opened.opened;
  await first.kill('SIGKILL');
  // A closed one does not make GitHub refuse a second.
  hub.pulls[0]!.state = 'closed';
  hub.intercept = undefined;

  const record = await zr.json(['run', 'wait', await first.id()]);

  expect(record.status).toBe('COMPLETED');
  expect(hub.pulls).toMatchObject([{ html_url: record.pull_request, comments: [] }]);
});

test('a run that needs review is a draft that says why', async () => {
  const { zr, hub } = await setUp({ Makefile: makefile({ test: 'echo the-sum-is-off; false' }) });
  await zr.model(({ step }) => [write('Makefile', makefile()), say('Mended.')][step] ?? say('The test is obsolete.'));

  const { record } = await zr.run(hub.url, ['--pull-request']);

  expect(record.status).toBe('NEEDS_REVIEW');
  expect(hub.pulls).toMatchObject([{ draft: true }]);
  expect(hub.pulls[0]!.body).toMatch(
    /Needs review.*--tree[^]*FAIL +guard pass.*Makefile \(changed\)[^]*the-sum-is-off[^]*obsolete[^]*Mended\./,
  );
});

test('what is known to fail is refused before a model is called, and another host gets the branch', async () => {
  const { zr, hub } = await setUp();
  const { exchanges } = await zr.model(oneChange);
  const refusal = async (repo: string, args: string[], env = {}) => {
    const { code, stderr } = await zr.startRun(repo, args, { env }).exited;
    expect(code, stderr).toBe(2);
    return stderr;
  };
  expect(await refusal(hub.url, ['--pull-request'], { GITHUB_TOKEN: undefined })).toContain('Set GITHUB_TOKEN');
  await zr.serve(['up'], { env: { GITHUB_TOKEN: undefined, GITHUB_API_URL: undefined } });
  expect(await refusal(createRepo(), ['--pull-request'])).toContain('git remote add');
  const check = await zr.cli(['run', '--check', '--pull-request', '--repo', hub.url]);
  expect(check).toMatchObject({ code: 2, stderr: expect.stringContaining('leave out --pull-request') });
  expect(exchanges).toEqual([]);

  const { record } = await zr.run(`file://${hub.dir}`, ['--profile', createProfile('repo: { pull_request: true }')]);
  expect(record).toMatchObject({ status: 'COMPLETED', pull_request: null });
  expect(git(hub.dir, 'rev-parse', record.branch!)).toBe(record.commit);
  expect(hub.requests).toEqual([]);
});

test('a GitHub App fetches, pushes and opens the pull request, with a token that is kept nowhere', async () => {
  const { zr, hub } = await setUp();
  const app = hub.apps.add();
  // As `$(cat app.pem)` leaves it.
  const data = join(scratch({ 'app.json': `{"app_id": ${app.id}, "private_key": "${app.privateKey}"}` }), 'app.json');
  await zr.model(oneChange);
  await zr.serve();
  await zr.cli(['credential', 'add', 'app', '--host', hub.origin, `--data=@${data}`]);

  const profile = createProfile('repo: { credential: app, pull_request: true }');
  const { record, stderr } = await zr.run(hub.url, ['--profile', profile]);

  expect(record).toMatchObject({ status: 'COMPLETED' });
  expect(hub.pulls).toMatchObject([{ html_url: record.pull_request, user: { login: app.login } }]);
  expect(hub.apps.tokens.size).toBe(1);
  expect(stderr + JSON.stringify((await zr.replay(record.id)).events)).not.toContain('ghs_');
});
