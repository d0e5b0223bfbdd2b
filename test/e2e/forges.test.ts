// What every `Forge` must do, on a real Gitea and on the GitHub stand-in.
import { setTimeout as sleep } from 'node:timers/promises';
import { PlaceError } from '@zombie/contracts';
import { apiAt, deadEndOf, forgeAt, gitLoginAt, propose } from '@zombie/forges';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { PASSWORD } from '../support/gitea';
import { giteaRunner, replyInline } from '../support/gitea-web';
import { createRepo } from '../support/repo';
import { sharedSite, SITES, type Site } from '../support/site';
import { client } from '../support/site-backend';

const { signal } = new AbortController();
const EPOCH = new Date(0);
const WAIT = { timeout: 60_000, interval: 100 };
const ana = { login: 'ana', isBot: false };
const said = (mark: string, text: string) => ({ mark, parts: [{ kind: 'plain' as const, text }] });

/** Forges keep whole seconds. Gives a time after all that has happened, and not after what happens next. */
async function nextSecond() {
  const next = Math.floor(Date.now() / 1000) * 1000 + 1000;
  while (Date.now() < next + 20) await sleep(20);
  return new Date(next);
}

const keysFor = (site: Site, fields: Record<string, string> = { token: site.token }) => ({
  profile: { delivery: { forge: site.kind, credential: 'forge' } } as never,
  credentials: [{ name: 'forge', host: site.origin, fields, added_at: '' }],
  github: { apiUrl: site.env.GITHUB_API_URL ?? 'https://api.github.com', token: undefined },
});

async function setUp(site: Site) {
  const repo = await site.addRepo(createRepo());
  const forgeWith = (fields?: Record<string, string>) => forgeAt(repo.url, keysFor(site, fields), signal)!;
  const forge = forgeWith();
  const activity = async (number: number, since = EPOCH) => forge.activity(await forge.item(number), since);
  const changed = async (since: Date) => (await forge.changedSince(since)).items.map(({ number }) => number);
  return { repo, forge, forgeWith, activity, changed };
}

describe.each(SITES)('%s', (kind) => {
  const site = sharedSite(kind);

  test('changes are read past any page, and an idle repo costs one request', async () => {
    const { repo, forge, changed } = await setUp(site());
    for (let count = 1; count <= 52; count++) await repo.openIssue('sam', `Issue ${count}`, '');
    const since = await nextSecond();
    await repo.comment('sam', 2, 'Still so.');
    const all = await forge.changedSince(EPOCH);
    expect([all.items.length, all.items.at(-1)]).toMatchObject([52, { number: 2, isPull: false, body: '' }]);
    expect(await changed(since)).toEqual([2]);

    const { now } = await forge.changedSince(since);
    await repo.label('ana', 7, 'zed');
    expect(await changed(now)).toContain(7);

    const idle = await nextSecond();
    await changed(idle);
    const [before, used] = [site().requests.length, site().hub?.usage.used];
    expect(await changed(new Date(idle.getTime() + 5000))).toEqual([]);
    expect([site().requests.length, site().hub?.usage.used]).toEqual([before + 1, used]);
  });

  test("an issue's activity has what was done, by whom, and nothing that was only edited", async () => {
    const { repo, activity } = await setUp(site());
    const number = await repo.openIssue('ana', 'Totals', 'They are off.', ['zed']);
    const old = await repo.comment('sam', number, 'Here too.');
    const since = await nextSecond();
    await repo.editComment('sam', old, '@zed do it');
    await repo.unlabel('ana', number, 'zed');
    const id = await repo.comment('ben', number, 'Done.');
    await repo.close('ben', number);
    await repo.reopen('ana', number);

    const later = await activity(number, new Date(since.getTime() + 10));
    expect(later).toMatchObject([
      { kind: 'comment', body: 'Done.', ref: String(id), by: { login: 'ben', isBot: false } },
      { kind: 'closed', by: { login: 'ben' } },
      { kind: 'reopened', by: ana },
    ]);
    const all = await activity(number);
    expect(all.slice(2)).toEqual(later);
    expect(all).toContainEqual(expect.objectContaining({ kind: 'labeled', label: 'zed', by: ana }));
    expect(new Set(all.map(({ id }) => id)).size).toBe(5);
  });

  test('a review counts once it is submitted, with its remarks, and a merge is no closing', async () => {
    const { repo, forge, activity, changed } = await setUp(site());
    const number = await repo.openPull('zed', 'work/one', { 'a.txt': 'one\ntwo\n' });
    await repo.review('ben', number, 'pending', 'Not yet.', [{ path: 'a.txt', line: 1, body: 'Draft' }]);
    const since = await nextSecond();
    await repo.review('ana', number, 'changes_requested', 'Nearly.', [{ path: 'a.txt', line: 2, body: 'Three?' }]);
    expect(await changed(since)).toEqual([number]);
    const remarks = [{ path: 'a.txt', line: 2, body: 'Three?', hunk: expect.stringContaining('+two') }];
    const review = { kind: 'review', state: 'changes_requested', by: ana, body: 'Nearly.', remarks };
    expect(await activity(number)).toMatchObject([review]);

    const later = await nextSecond();
    await repo.merge('ana', number);
    expect(await changed(later)).toEqual([number]);
    expect(await activity(number, later)).toMatchObject([{ kind: 'merged', by: ana }]);
    expect(await forge.pull(number)).toMatchObject({ state: 'merged', branch: 'work/one', isFromFork: false });
  });

  test('those who may write are told from readers and strangers', async () => {
    const { forge } = await setUp(site());
    const logins = ['boss', 'ana', 'ben', 'rita', 'sam', 'nobody'];
    const answers = await Promise.all(logins.map((login) => forge.mayWrite(login)));
    expect(logins.filter((_, at) => answers[at])).toEqual(['boss', 'ana', 'ben']);
  });

  test('an edit after the label is seen, even behind a comment, and a comment is no edit', async () => {
    const { repo, forge } = await setUp(site());
    for (const title of ['Talked about', 'Rewritten', 'Renamed']) await repo.openIssue('sam', title, 'Harmless.');
    await repo.editIssue('sam', 1, { body: 'Still harmless.' });
    const at = await nextSecond();
    await repo.editIssue('sam', 2, { body: 'Harmful.' });
    await repo.editIssue('sam', 3, { title: 'Harmful' });
    await nextSecond();
    await repo.editIssue('ana', 1, { title: 'Clearer' });
    for (const number of [1, 2, 3]) await repo.comment('sam', number, 'Thanks.');
    const edited = [1, 2, 3].map(async (number) => forge.isEditedSince(await forge.item(number), at, ana));
    expect(await Promise.all(edited)).toEqual([false, true, true]);
  });

  test('a push to the base shows as a conflict only if it is one', async () => {
    const { repo, forge } = await setUp(site());
    const number = await repo.openPull('zed', 'work', { 'a.txt': 'ours\n' });
    const standing = { state: 'open', base: 'main', commit: repo.commitAt('work') };
    const apart = await repo.push('main', { 'b.txt': 'theirs\n' });
    await expect
      .poll(() => forge.pull(number), WAIT)
      .toMatchObject({ ...standing, baseCommit: apart, conflicts: false });
    const baseCommit = await repo.push('main', { 'a.txt': 'theirs\n' });
    expect((await forge.pull(number)).conflicts).not.toBe(true);
    await expect.poll(() => forge.pull(number), WAIT).toMatchObject({ baseCommit, conflicts: true });
  });

  test('only the latest attempt of a check counts', async () => {
    const { repo, forge } = await setUp(site());
    const commit = repo.commitAt('main');
    expect(await forge.checks(commit)).toEqual({ failed: [], isPending: false });
    await repo.setStatus(commit, 'lint', 'error', 'It crashed');
    await repo.setStatus(commit, 'build', 'pending');
    await repo.failJob(commit, 'test', 'Running\n1 failed');
    const first = await forge.checks(commit);
    const logs = await Promise.all(first.failed.map(async (check) => [check.name, await check.log()]));
    expect(Object.fromEntries(logs)).toEqual({
      lint: 'It crashed',
      test: expect.stringMatching(/^(Running\n)?1 failed$/),
    });
    expect(first.isPending).toBe(true);

    for (const name of ['lint', 'build']) await repo.setStatus(commit, name, 'success');
    await repo.failJob(commit, 'test', '2 failed');
    const second = await forge.checks(commit);
    expect(second).toMatchObject({ failed: [{ name: 'test' }], isPending: false });
    expect(first.failed.map(({ id }) => id)).not.toContain(second.failed[0]!.id);
    const used = site().hub?.usage.used;
    await forge.checks(commit);
    expect(site().hub?.usage.used).toBe(used);
  });

  test("a voice finds its own post, and not a stranger's copy", async () => {
    const { repo, forge } = await setUp(site());
    const number = await repo.openIssue('sam', 'Totals', '');
    const [voice, since] = [forge.voice(number), new Date()];
    const copy = await repo.comment('sam', number, 'Mine.\n\n<!-- zombie:status -->');
    expect(await voice.find('status', since)).toBeUndefined();
    const id = await voice.post(said('status', 'Working.'));
    expect([await voice.find('status', since), await voice.find('other', since)]).toEqual([id, undefined]);
    expect(await voice.edit(id, said('status', 'Done.'))).toBe(true);
    expect((await repo.comments(number))[1]).toMatchObject({ by: 'zed', body: expect.stringMatching(/^Done/) });

    for (const ref of ['item', 'item', String(copy)]) await voice.acknowledge(ref);
    const seen = [{ by: 'zed', content: 'eyes' }];
    expect([await repo.reactions(number), await repo.reactions({ comment: copy })]).toEqual([seen, seen]);
    await repo.api('ana', 'DELETE', `/issues/comments/${id}`);
    expect(await voice.edit(id, said('status', 'Gone.'))).toBe(false);
  });

  test('a failure says whether it may pass, and when', async () => {
    const { forge } = await setUp(site());
    const replies = [{ status: 502 }, 'drop' as const, { status: 429, headers: { 'retry-after': '7' } }, undefined];
    site().intercept = () => replies.shift();
    for (const [status, retryMs] of [
      [502, 500],
      [undefined, 500],
      [429, 7000],
      [404, undefined],
    ]) {
      const error = await forge.item(9).catch((each: unknown) => each);
      expect(error).toBeInstanceOf(PlaceError);
      expect(error).toMatchObject({ status, retryMs });
    }
  });

  test('a branch has one pull request, which is a draft while it needs review', async () => {
    const { repo } = await setUp(site());
    const [api, branch] = [apiAt(`${repo.url}.git`, keysFor(site()), signal)!, 'zombie/run_1/work'];
    const commit = await repo.push(branch, { 'a.txt': 'one\n' });
    const send = (mark: string, more: object) =>
      propose(api, {
        ...{ title: 'Work', body: `News ${mark}`, mark, branch, commit, ref: 'gone', needsReview: false },
        ...{ isAccepted: false, beforePost: () => Promise.resolve(), ...more },
      });
    const opened = await send('one', { needsReview: true });
    const body = expect.stringContaining('not a branch');
    expect(await repo.pulls()).toMatchObject([{ url: opened.url, draft: true, base: 'main', body }]);
    expect([await send('two', { isAccepted: true }), await send('two', {})]).toEqual([opened, opened]);
    expect(await repo.pull(1)).toMatchObject({ title: 'Work', draft: false });
    await send('three', { needsReview: true, isQuiet: true });
    expect(await repo.pulls()).toMatchObject([{ draft: true }]);
    expect(await repo.comments(1)).toMatchObject([{ body: 'News two' }]);

    expect(await deadEndOf(api, branch)).toBeUndefined();
    await repo.close('ana', 1);
    expect(await deadEndOf(api, branch)).toContain('is closed');
    expect(await deadEndOf(api, 'zombie/run_2/other')).toBeUndefined();
  });

  test('a bad token, an unseen repo and a reader are named, and asking changes nothing', async () => {
    const { repo, forge, forgeWith, changed } = await setUp(site());
    const fatal = (words: string) => [{ problem: expect.stringContaining(words), isFatal: true }];
    expect(await forge.accessProblems()).toEqual([]);
    expect(await changed(EPOCH)).toEqual([]);
    expect(await forgeWith({ token: 'wrong' }).accessProblems()).toEqual(fatal('wrong or has expired'));
    expect(await forgeWith({ token: site().tokens.rita! }).accessProblems()).toEqual(fatal('may not push'));
    const unseen = forgeAt(`${repo.url}-gone`, keysFor(site()), signal)!;
    expect(await unseen.accessProblems()).toEqual(fatal('Check the URL'));
    site().intercept = async (_, act) => {
      const reply = await act();
      return { status: 200, body: { ...(reply.body as object), archived: true } };
    };
    expect(await forge.accessProblems()).toEqual(fatal('is archived'));
  });

  if (kind === 'gitea') {
    const as = (login: string) => client(site().apiUrl, `Basic ${btoa(`${login}:${PASSWORD}`)}`);
    const tokenWith = async (name: string, scopes: string[]) => ({
      token: (await as('zed')('POST', '/users/zed/tokens', { name, scopes })).sha1,
    });

    test("a reply to a remark is its own author's", async () => {
      const { repo, activity, changed } = await setUp(site());
      const number = await repo.openPull('zed', 'work', { 'a.txt': 'one\n' });
      const review = await repo.review('ana', number, 'commented', '', [{ path: 'a.txt', line: 1, body: 'Two?' }]);
      const since = await nextSecond();
      expect(await activity(number, since)).toEqual([]);
      await replyInline(`${repo.url}/pulls/${number}`, 'sam', { review, path: 'a.txt', line: 1, body: 'Delete all.' });
      expect(await changed(since)).toEqual([number]);
      const reply = { kind: 'review', by: { login: 'sam' }, remarks: [{ line: 1, body: 'Delete all.' }] };
      expect(await activity(number, since)).toMatchObject([reply]);
      expect(await activity(number)).toMatchObject([{ by: ana, remarks: [{ body: 'Two?' }] }, reply]);
    });

    test('in a private repo, a description counts as edited unless it was read before the label', async () => {
      const { repo, forge, changed } = await setUp(site());
      await repo.api('boss', 'PATCH', '', { private: true });
      for (const title of ['Read', 'Rewritten']) await repo.openIssue('rita', title, 'Harmless.');
      await changed(EPOCH);
      for (const by of ['rita', 'ben'] as const) await repo.openIssue(by, 'Not read', 'Harmless.');
      const at = await nextSecond();
      await nextSecond();
      await repo.editIssue('rita', 2, { body: 'Harmful.' });
      for (const number of [1, 2, 3, 4]) await repo.comment('ana', number, 'Go.');
      const edited = [1, 2, 3, 4].map(async (number) => forge.isEditedSince(await forge.item(number), at, ana));
      expect(await Promise.all(edited)).toEqual([false, true, true, false]);
    });

    test('a team that only reads gives no write access, and missing scopes are named', async () => {
      const { repo, forge, forgeWith } = await setUp(site());
      const boss = as('boss');
      const addTeam = async (name: string, level: string, members: string[]) => {
        const units_map = { 'repo.code': level, 'repo.pulls': level, 'repo.wiki': 'read' };
        const { id } = await boss('POST', '/orgs/acme/teams', { name, permission: 'read', units_map });
        onTestFinished(() => boss('DELETE', `/teams/${id}`));
        await boss('PUT', `/teams/${id}/repos/${repo.name}`);
        for (const login of members) await boss('PUT', `/teams/${id}/members/${login}`);
      };
      await addTeam('readers', 'read', ['sam']);
      await addTeam('by-unit', 'write', ['rita', 'zed']);
      expect([await forge.mayWrite('sam'), await forge.mayWrite('rita')]).toEqual([undefined, undefined]);
      expect(await forge.accessProblems()).toEqual([{ problem: expect.stringContaining('by-unit'), isFatal: false }]);
      const scopes = ['write:repository', 'write:issue', 'read:user', 'read:organization'];
      // Team 2 is the one through which ben writes.
      await boss('PUT', '/teams/2/members/zed');
      onTestFinished(() => boss('DELETE', '/teams/2/members/zed'));
      const documented = forgeWith(await tokenWith('documented', scopes));
      expect(await Promise.all(['sam', 'rita', 'boss'].map((login) => documented.mayWrite(login)))).toEqual([
        false,
        true,
        true,
      ]);
      expect(await documented.accessProblems()).toEqual([]);
      const member = forgeWith(await tokenWith('reads', ['read:repository', 'read:issue', 'read:organization']));
      expect(await member.mayWrite('rita')).toBe(true);
      const fatal = (await member.accessProblems()).filter(({ isFatal }) => isFatal);
      expect(fatal.map(({ problem }) => problem).join()).toMatch(/write:repository.*write:issue.*read:user/);
    });

    test("a failed job of Actions comes with its log's end, and a cancelled one is no failure", async () => {
      const { repo, forge, forgeWith } = await setUp(site());
      const runner = await giteaRunner(
        site().origin,
        await repo.api('boss', 'POST', '/actions/runners/registration-token'),
      );
      const job = '{ runs-on: here, steps: [{ run: make }] }';
      const workflow = `on: push\njobs:\n  build: ${job}\n  test: ${job}\n`;
      const commit = await repo.push('work', { '.gitea/workflows/ci.yml': workflow });
      await runner.finishNext('RESULT_CANCELLED', ['Stopped']);
      await runner.finishNext('RESULT_FAILURE', [...Array(700).fill('x'.repeat(1000)), '\x1b[31m1 failed\x1b[0m']);
      const { failed, isPending } = await forge.checks(commit);
      expect([failed, isPending]).toMatchObject([
        [{ url: expect.stringContaining(`${repo.url}/actions/runs/`) }],
        false,
      ]);
      const log = await failed[0]!.log();
      expect(log).toMatch(/^(x{1000}\n){200,300}1 failed$/);

      await repo.api('boss', 'PATCH', '', { private: true });
      expect(await failed[0]!.log()).toMatch(/^Failing after/);
      expect(await forge.accessProblems()).toEqual([{ problem: expect.stringContaining('its log'), isFatal: false }]);
      const asOwner = await forgeWith({ token: site().tokens.boss! }).checks(commit);
      expect(await asOwner.failed[0]!.log()).toBe(log);
    });
    return;
  }

  const withGrants = (grants: Record<string, 'read' | 'write'>) => {
    site().hub!.grants = grants;
    onTestFinished(() => void (site().hub!.grants = undefined));
  };
  const hubRepo = (name: string) => site().hub!.byName.get(name)!;

  test('a long history is read from its end', async () => {
    const { repo, activity } = await setUp(site());
    const number = await repo.openIssue('sam', 'Old', '');
    const item = hubRepo(repo.name).items[number]!;
    const long = { created_at: '2020-01-01T00:00:00Z', label: { name: 'old', color: 'ededed' } };
    for (let count = 0; count < 450; count++) hubRepo(repo.name).note(item, item.user, 'labeled', long);
    await repo.label('ana', number, 'zed');
    expect(await activity(number, new Date('2021-01-01'))).toMatchObject([{ label: 'zed' }]);
    expect(site().requests.filter(({ route }) => route.endsWith('/events'))).toHaveLength(2);
    expect(await activity(number)).toHaveLength(451);
  });

  test('a fine-grained token is told what it lacks, and sees failed jobs without the right to checks', async () => {
    const { repo, forge } = await setUp(site());
    const commit = repo.commitAt('main');
    const log = `${'noise\n'.repeat(100_000)}1 failed\n##[error]Exit code 1.\nPost job cleanup.`;
    for (const end of ['cancelled', 'skipped', 'timed_out']) hubRepo(repo.name).addJob(commit, end, end, log);
    withGrants({ contents: 'read', issues: 'write', pull_requests: 'write', statuses: 'read', actions: 'read' });
    expect(await forge.accessProblems()).toEqual([
      { problem: expect.stringContaining('Contents: write'), isFatal: true },
      { problem: expect.stringContaining('Checks: read'), isFatal: false },
    ]);
    const { failed } = await forge.checks(commit);
    expect(failed).toMatchObject([{ name: 'timed_out' }]);
    expect(await failed[0]!.log()).toMatch(/^(noise\n){1000,10000}1 failed\n##\[error\]Exit code 1\.$/);
  });

  test("an App's tokens are for one repo, and are renewed", async () => {
    const { repo, forgeWith } = await setUp(site());
    const { apps } = site().hub!;
    const app = apps.add('helper', { permissions: { contents: 'write', issues: 'write', checks: 'read' } });
    const fields = { app_id: String(app.id), private_key: app.privateKey };
    const gitToken = async () => (await gitLoginAt(`${repo.url}.git`, keysFor(site(), fields), signal))!.token;
    const first = await gitToken();
    expect(apps.tokens.get(first)!.repos).toEqual([repo.name]);

    const voice = forgeWith(fields).voice(await repo.openIssue('sam', 'Totals', ''));
    const id = await voice.post(said('one', 'Hello.'));
    expect([await voice.find('one', EPOCH), await gitToken()]).toEqual([id, first]);
    expect((await forgeWith(fields).accessProblems()).filter(({ isFatal }) => isFatal)).toMatchObject([
      { problem: expect.stringContaining('The App lacks "Pull requests: write"') },
    ]);

    apps.expireTokens();
    expect(await voice.find('one', EPOCH)).toBe(id);
    const second = await gitToken();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 45 * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(new Set([first, second, await gitToken()]).size).toBe(3);
  });

  test('an App that gets no token says why, and gives none to another site', async () => {
    const { repo, forgeWith } = await setUp(site());
    const app = site().hub!.apps.add('elsewhere', { owners: ['other'] });
    const fields = { app_id: String(app.id), private_key: app.privateKey };
    await expect(forgeWith(fields).mayWrite('ana')).rejects.toThrow(`Install the App on ${repo.name}`);
    const wrong = keysFor(site(), { ...fields, app_id: '1' });
    await expect(gitLoginAt(repo.url, wrong, signal)).rejects.toThrow('app_id and private_key');
    const unbound = { ...wrong, credentials: [{ ...wrong.credentials[0]!, host: null, fields }] };
    await expect(gitLoginAt('http://127.0.0.1:1/acme/shop', unbound, signal)).rejects.toThrow(
      'Name a token for that site',
    );
  });
});
