import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, scratch } from '../support/repo';
import { sharedSite } from '../support/site';
import { Slack } from '../support/slack';
import { onTerminal } from '../support/terminal';
import { bundleFiles, createBundle, post } from '../support/zombies';

const site = sharedSite('github');
const TEAMMATE = ['init', 'helper', '--template', 'teammate'];

async function setUp() {
  const zr = new Installation();
  Object.assign(zr.env, site().env);
  const [repo] = await Promise.all([site().addRepo(createRepo()), zr.serve()]);
  const store = (name: string, host: string, fields: object) =>
    zr.http(`/v1/credentials/${name}`, { method: 'PUT', body: JSON.stringify({ fields, host, force: true }) });
  return { zr, repo, store };
}

test("init asks on a terminal, offers the clone's remote and hides the token, and the result installs", async () => {
  const { zr, repo } = await setUp();
  const cwd = createRepo();
  git(cwd, 'remote', 'add', 'origin', `${repo.url.replace('://', '://ana:in-the-remote@')}.git`);

  const { code, screen } = await onTerminal(
    [process.execPath, join(process.env.ZOMBIE_DIST ?? join(ROOT, 'dist'), 'zombiectl.js'), ...TEAMMATE],
    [
      ['owner/name [', 'shop\r'],
      ['owner/name [', '\r'],
      ['[helper]: ', 'for: "Helper"\r'],
      ['Token (hidden', `${site().token}\r`],
    ],
    { env: zr.env, cwd },
  );

  expect(code, screen).toBe(0);
  expect(screen).toContain('That is no repo');
  const { trigger } = bundleFiles(join(cwd, 'helper'));
  for (const secret of [site().token, 'in-the-remote']) expect(screen + trigger).not.toContain(secret);
  expect(trigger.trimEnd().split('\n').length).toBeLessThan(15);
  expect(screen.match(/zombiectl \w+/g)).toEqual(['zombiectl install', 'zombiectl up']);
  const installed = await zr.cli(['install', '--from', 'helper'], { cwd });
  expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining('Label an issue "for: "helper""') });
  expect(installed.stdout).toContain(`Watches: ${repo.name} on`);
});

test('install and doctor refuse tokens that cannot do the work, and only warn of a site that is down', async () => {
  const { zr, repo, store } = await setUp();
  const [cwd, slack] = [scratch(), await Slack.start()];
  const refused = await zr.cli([...TEAMMATE, '--repo', repo.url], { cwd, stdin: 'two words' });
  expect([refused.code, existsSync(join(cwd, 'helper'))]).toEqual([2, false]);
  await zr.json([...TEAMMATE, '--repo', repo.url], { cwd, stdin: `${site().tokens.rita}\n` });
  const again = await zr.cli([...TEAMMATE, '--repo', repo.url], { cwd: scratch(), stdin: site().token });
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining('The vault has helper-token already') });
  const triggers = [{ type: 'github', repos: [repo.url] }, 'slack'];
  const dir = createBundle('both', { triggers, repo: { credential: 'helper-token' } });
  const install = async () => (await post(zr, '/v1/zombies', bundleFiles(dir))).json();

  const { status, detail } = await install();
  expect(status).toBe(400);
  expect(detail).toMatch(/may not push.*credential add helper-token.*"slack" is not in the vault/s);

  await store('helper-token', site().origin, { token: site().token });
  await store('slack', slack.url, slack.tokens);
  const typo = [{ type: 'github', repos: [repo.url, `${repo.url}x`] }];
  const mistyped = bundleFiles(createBundle('typo', { triggers: typo, repo: { credential: 'helper-token' } }));
  expect((await (await post(zr, '/v1/zombies', mistyped)).json()).detail).toContain(`cannot read ${repo.name}x`);

  site().intercept = () => 'drop';
  expect((await install()).warnings).toContainEqual(expect.stringContaining('The token was not checked at 127.0.0.1'));

  site().intercept = undefined;
  await store('slack', slack.url, { ...slack.tokens, bot_token: 'xoxb-revoked' });
  const { ok, checks } = await zr.json(['doctor', 'helper'], { cwd });
  expect(ok).toBe(false);
  expect(checks.slice(-3)).toMatchObject([
    { name: 'forge', status: 'ok', detail: expect.stringMatching(/^both: /) },
    { name: 'slack', status: 'problem', detail: expect.stringContaining('invalid_auth') },
    { name: 'forge', status: 'ok', detail: expect.stringMatching(/^the bundle in helper: /) },
  ]);
});
