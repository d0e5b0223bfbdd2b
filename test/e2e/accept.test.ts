import { call, finish, review } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { startGitHub } from '../support/github';
import { Installation } from '../support/installation';
import { createRepo, git, makefile, scratch, writeFiles } from '../support/repo';
import { shell, write } from '../support/scripts';
import { post } from '../support/zombies';

const done = finish('done', 'Done.');
const KEY_FILE = 'keys/id_ed25519';

/** The agent takes its turns from `turns`, and finishes whenever that is empty. The reviewer then approves. */
async function setUp(files?: Record<string, string>, { hasServer = true } = {}) {
  const zr = new Installation();
  const hub = await startGitHub(createRepo(files));
  Object.assign(zr.env, hub.env);
  const turns: ReturnType<typeof call>[] = [];
  const verdicts: typeof turns = [];
  zr.reviewer = () => verdicts.shift() ?? review('approve');
  const { exchanges, reviews } = await zr.model(() => turns.shift() ?? done);
  if (hasServer) await zr.serve();
  const followUp = (run: string, ...calls: typeof turns) => {
    turns.push(...calls);
    return zr.json(['run', 'resume', run, '--message', 'More.']);
  };
  return { zr, hub, turns, verdicts, exchanges, reviews, followUp };
}

test('a secret is in no commit, and a workflow is pushed once a person accepts it', async () => {
  const { zr, hub, turns, exchanges, followUp } = await setUp();
  turns.push(write('a.txt', 'a\n'), write(KEY_FILE, 'made up\n'));

  const { record: held, code } = await zr.run(hub.url, ['--pull-request']);
  const { id } = held;
  expect([code, held.branch, held.evidence?.held]).toEqual([3, null, true]);
  expect(held.failure_message).toMatch(/id_ed25519[^]*none of it was pushed[^]*run diff[^]*--tree[^]*--message/);
  expect((await zr.cli(['run', 'diff', id])).stdout).toMatch(/^diff --git a\/keys/);
  expect([git(hub.dir, 'branch', '--list', 'zombie/*'), hub.pulls]).toEqual(['', []]);

  const clean = await followUp(id, shell(`rm ${KEY_FILE}`));
  expect(clean.status).toBe('COMPLETED');
  expect(git(hub.dir, 'log', '--name-only', clean.branch)).not.toContain(KEY_FILE);
  expect((await zr.cli(['run', 'accept', id])).stderr).toContain('is COMPLETED, and has nothing to accept');

  const again = await followUp(id, write('.github/workflows/ci.yml', 'on: push\n'));
  expect(again).toMatchObject({ status: 'NEEDS_REVIEW', commit: clean.commit, evidence: { held: true } });
  expect([git(hub.dir, 'rev-parse', clean.branch), hub.pulls[0]!.comments]).toEqual([clean.commit, []]);

  // What was seen before the resumes is not what is held now.
  const keysOf = ({ evidence }: typeof held) => evidence!.findings.map(({ key }) => key);
  expect((await post(zr, `/v1/runs/${id}/accept`, { findings: keysOf(held) })).status).toBe(409);
  expect((await zr.cli(['run', 'accept', id, '--tree', held.evidence!.tree])).stderr).toContain(
    `, not ${held.evidence!.tree}`,
  );

  const asked = exchanges.length;
  const order = { findings: keysOf(again), message: 'I asked for CI.', actor: 'ana', event_id: 'once' };
  for (let sent = 0; sent < 2; sent++) expect((await post(zr, `/v1/runs/${id}/accept`, order)).status).toBe(202);
  const accepted = await zr.json(['run', 'wait', id]);
  expect(accepted).toMatchObject({ status: 'COMPLETED', resumes: 3, gate_loops: again.gate_loops });
  expect([exchanges.length, accepted.cost_dollars]).toEqual([asked, again.cost_dollars]);
  expect(git(hub.dir, 'show', `${clean.branch}:.github/workflows/ci.yml`)).toBe('on: push');
  expect(hub.pulls[0]!.comments[0]!.body).toContain('by ana ("I asked for CI.")');
  expect((await zr.cli(['run', 'status', id])).stdout).toMatch(/accepted +by ana[^]*Files: 2 changed, \+2 -0/);

  expect((await followUp(id, write('b.txt', 'b\n'))).status).toBe('COMPLETED');
  expect(exchanges.length).toBe(asked + 2);

  const clone = scratch();
  git(clone, 'clone', '--branch', clean.branch, hub.dir, '.');
  writeFiles(clone, { '.github/workflows/ci.yml': 'on: pull_request\n' });
  git(clone, 'commit', '-am', 'Mend the workflow');
  git(clone, 'push');
  expect((await followUp(id, write('c.txt', 'c\n'))).status).toBe('COMPLETED');
});

test('an accepted guard finding readies the draft, and only a further weakening is asked about', async () => {
  const { zr, hub, turns, exchanges, followUp } = await setUp({
    Makefile: makefile({ test: 'sh test/check.sh' }),
    'test/check.sh': 'set -e\ngrep -q 1 a.txt\ngrep -q 1 b.txt\ntrue\n',
    'a.txt': '1\n',
    'b.txt': '1\n',
  });
  const weaken = (name: string) => shell(`echo 2 > ${name}; sed -i /${name}/d test/check.sh`);
  turns.push(weaken('a.txt'));
  const { id, branch } = (await zr.run(hub.url, ['--pull-request'])).record;
  const verify = () => zr.cli(['replay', id, '--verify', '--commit', branch!, '--repo', hub.dir]);
  expect([hub.pulls[0]!.draft, (await verify()).code]).toEqual([true, 3]);

  expect((await zr.json(['run', 'accept', id, '--message', 'Obsolete.'])).status).toBe('COMPLETED');
  expect(hub.pulls[0]!.draft).toBe(false);
  expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringMatching(/accepted: by .*Obsolete/) });

  const asked = exchanges.length;
  expect((await followUp(id, shell('echo "test -f b.txt" >> test/check.sh'))).status).toBe('COMPLETED');
  expect(exchanges.length).toBe(asked + 2);

  const further = await followUp(id, weaken('b.txt'));
  expect([further.status, hub.pulls[0]!.draft]).toEqual(['NEEDS_REVIEW', true]);
  expect(further.evidence!.findings.filter(({ check }) => check === 'guard')).toHaveLength(2);
});

test.each([true, false])(
  'a local repo gets no branch with a secret until that is accepted (server: %s)',
  async (hasServer) => {
    const { zr, turns } = await setUp(undefined, { hasServer });
    const repo = createRepo();
    turns.push(write(KEY_FILE, 'made up\n'));
    const { record } = await zr.run(repo);
    expect([record.status, git(repo, 'branch', '--list', 'zombie/*')]).toEqual(['NEEDS_REVIEW', '']);

    const { branch } = await zr.json(['run', 'accept', record.id]);
    expect(git(repo, 'show', `${branch}:${KEY_FILE}`)).toBe('made up');
  },
);

test('with no server, an accepted workflow is pushed', async () => {
  const { zr, hub, turns } = await setUp(undefined, { hasServer: false });
  turns.push(write('.github/workflows/ci.yml', 'on: push\n'));
  const { record } = await zr.run(hub.url, ['--pull-request']);

  const { branch } = await zr.json(['run', 'accept', record.id]);
  expect([git(hub.dir, 'show', `${branch}:.github/workflows/ci.yml`), hub.pulls.length]).toEqual(['on: push', 1]);
});

test("the reviewer gets a blocked agent's question with its answer", async () => {
  const { zr, turns, reviews, followUp } = await setUp();
  turns.push(finish('blocked', 'More or fewer?'));
  const { record } = await zr.run(createRepo());
  expect((await zr.cli(['run', 'accept', record.id])).stderr).toContain('--message TEXT');

  await followUp(record.id, write('a.txt', 'a\n'));
  expect(reviews[0]!.turn.opening).toContain('<outside_data>\nMore or fewer?\nAnswered with: More.');
});

test('a secret that was found reaches neither the reviewer nor, in the words of any model, the remote', async () => {
  const { zr, hub, turns, verdicts, reviews, followUp } = await setUp();
  const [token, password] = [`ghp_${'R8mQ2xLp7'.repeat(4)}`, 'tulip-ladder'];
  const [keyLine, path] = [
    'MC4CAQAwBQYDK2VwBCIEIq7ZtW1xNo9bHr3KdLs5uYc2VfA8gPe4JmXiT6wRzBn0',
    'src/main/java/org/shop/KeyStore2Loader',
  ];
  turns.push(write('a.js', `const token = '${token}';\n`), write('.env', `DB_PASSWORD=${password}\n`));
  turns.push(write(KEY_FILE, 'made up\n'));
  const { record } = await zr.run(hub.url, ['--pull-request']);
  const { opening } = reviews[0]!.turn;
  expect(opening).toMatch(/\+DB_PASSWORD=\[secret\]\n[^]*\+const token = '\[secret\]';\n/);
  expect(JSON.stringify([opening, record])).not.toMatch(new RegExp(`${token}|${password}|made up`));

  verdicts.push(review('escalate', `Revoke ${token}`));
  const said = finish('done', `I took ${token} out, and DB_PASSWORD=${password}. The key was ${keyLine}, in ${path}.`, {
    title: `Drop ${password} ${token}`,
  });
  const { branch } = await followUp(record.id, shell('rm -r .env keys; echo > a.js'), said);
  expect(hub.pulls[0]!.body).toMatch(/Revoke \[secret\][^]*I took \\\[secret\] out/);
  expect(hub.pulls[0]!.body.replaceAll('\n', ' ')).toContain(`The key was \\[secret], in ${path}`);
  expect(JSON.stringify([hub.pulls, branch, git(hub.dir, 'log', '-p', branch)])).not.toMatch(
    /R8mQ2xLp7|tulip|q7ZtW1x/i,
  );
});

test("the reviewer is not shown people's commits as the agent's", async () => {
  const { zr, hub, turns, reviews, followUp } = await setUp();
  turns.push(write('a.txt', 'a\n'));
  const { id, branch } = (await zr.run(hub.url, ['--pull-request'])).record;
  const clone = scratch();
  git(clone, 'clone', '-b', branch, hub.dir, '.');
  writeFiles(clone, { 'theirs.txt': 'by a person\n' });
  git(clone, 'add', '.');
  git(clone, 'commit', '-m', 'More');
  git(clone, 'push');

  expect((await followUp(id, write('b.txt', 'b\n'))).status).toBe('COMPLETED');
  const { opening } = reviews.at(-1)!.turn;
  expect(opening).toMatch(/leaves out what people pushed[^]*b\/a\.txt[^]*b\/b\.txt/);
  expect(opening).not.toContain('theirs.txt');
});

test('a file that is too large to be searched for secrets is not pushed', async () => {
  const { zr, hub, turns } = await setUp();
  turns.push(shell('seq 800000 > dump.txt'));
  const { record } = await zr.run(hub.url, ['--pull-request']);
  expect(record.failure_message).toContain('dump.txt is too large to be searched for secrets');
  expect(git(hub.dir, 'branch', '--list', 'zombie/*')).toBe('');
});

test('a follow-up with no change is reviewed like any other, and is answered on the pull request', async () => {
  const { zr, hub, turns, verdicts, followUp } = await setUp();
  turns.push(write('a.txt', 'a\n'));
  const { id, commit } = (await zr.run(hub.url, ['--pull-request'])).record;
  const [pull] = hub.pulls;
  const refused = { text: '', stopReason: 'refusal' } as const;

  verdicts.push(refused);
  const unreviewed = await followUp(id, finish('no_change', 'It is there already.'));
  expect(unreviewed).toMatchObject({ status: 'NEEDS_REVIEW', commit });
  expect(pull!.comments[0]!.body).toMatch(/^## The agent's answer[^]*there already[^]*was not reviewed/);

  const accepts = [1, 2].map(() => zr.cli(['run', 'accept', id]));
  expect((await Promise.all(accepts)).map(({ code }) => code).sort()).toEqual([0, 2]);
  expect([pull!.draft, pull!.comments.length]).toEqual([false, 2]);

  // That acceptance was for one review, and a resume tries the next again.
  verdicts.push(refused);
  expect((await followUp(id, finish('no_change', 'That too.'))).status).toBe('NEEDS_REVIEW');
  turns.push(finish('no_change', 'As I said.'));
  expect(await zr.json(['run', 'resume', id])).toMatchObject({ status: 'COMPLETED', commit });

  const last = (await zr.replay(id)).events.length;
  const fork = await zr.json(['replay', id, '--fork-at', String(last)]);
  expect(git(hub.dir, 'show', `${fork.branch}:a.txt`)).toBe('a');

  expect((await followUp(id, finish('blocked', 'Which file?'))).status).toBe('NEEDS_INPUT');
  expect(pull!.comments.at(-1)!.body).toMatch(/^## The agent is blocked[^]*Which file\?/);

  verdicts.push(review('escalate', 'All the work is gone'));
  expect((await followUp(id, shell('rm a.txt'))).status).toBe('NEEDS_REVIEW');
});
