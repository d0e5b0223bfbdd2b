// The stand-in is held to what a real Gitea does, where the two forges agree.
import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { service } from './support/loopback';
import { eventually } from './support/processes';
import { createRepo } from './support/repo';
import { sharedSite, SITES, WORKFLOW } from './support/site';

describe.each(SITES)('%s', (kind) => {
  const site = sharedSite(kind);

  test('an issue gets a pull request, which conflicts, is mended and closes it, and webhooks tell of that', async () => {
    const repo = await site().addRepo(createRepo({ 'a.txt': 'one\n' }));
    const hook = await service((_, response) => response.end());
    await repo.addWebhook(hook.url, 'secret');
    const issue = await repo.openIssue('sam', 'Wrong', 'It says one.', ['dropped']);
    await repo.label('ben', issue, 'zed');
    await expect(repo.label('rita', issue, 'other')).rejects.toMatchObject({ status: 403 });
    await repo.editIssue('sam', issue, { body: 'It should say two.' });
    await repo.editComment('sam', await repo.comment('sam', issue, 'Pleese'), 'Please');
    expect(await repo.issue(issue)).toMatchObject({ by: 'sam', body: 'It should say two.', labels: ['zed'] });
    expect(await repo.comments(issue)).toMatchObject([{ by: 'sam', body: 'Please' }]);

    const pull = await repo.openPull('ana', 'fix', { 'a.txt': 'two\n' }, { body: `Closes #${issue}` });
    const review = await repo.review('ben', pull, 'changes_requested', 'No', [
      { path: 'a.txt', line: 1, body: 'Why?' },
    ]);
    expect(await repo.api('zed', 'GET', `/pulls/${pull}/reviews/${review}/comments`)).toMatchObject([
      { path: 'a.txt', body: 'Why?', diff_hunk: expect.stringContaining('+two') },
    ]);
    await repo.setStatus(repo.commitAt('fix'), 'ci', 'failure', 'Red');
    expect(await repo.api('zed', 'GET', '/commits/fix/status')).toMatchObject({ state: 'failure', total_count: 1 });
    await eventually(async () => expect(await repo.pulls()).toMatchObject([{ number: 2, mergeable: true }]));
    await repo.push('main', { 'a.txt': 'three\n' });
    await eventually(async () => expect(await repo.pull(pull)).toMatchObject({ mergeable: false }));
    const commit = await repo.push('fix', { 'a.txt': 'three\n', 'b.txt': 'two\n' });
    await eventually(async () => expect(await repo.pull(pull)).toMatchObject({ commit, mergeable: true }));
    await repo.merge('ben', pull);

    expect([repo.fileAt('main', 'b.txt'), repo.fileAt('main', 'c.txt')]).toEqual(['two\n', undefined]);
    expect(await repo.pulls()).toMatchObject([{ state: 'merged', branch: 'fix' }]);
    await eventually(async () => expect(await repo.issue(issue)).toMatchObject({ state: 'closed' }));
    await eventually(() =>
      expect(hook.seen.map(({ headers }) => headers['x-github-event'])).toEqual(
        expect.arrayContaining(['issues', 'issue_comment', 'pull_request', 'push', 'status']),
      ),
    );
    for (const { headers, body } of hook.seen) {
      expect(headers['x-hub-signature-256']).toBe(
        `sha256=${createHmac('sha256', 'secret').update(body).digest('hex')}`,
      );
    }
  });

  test("an Actions job's log can be read", async () => {
    const repo = await site().addRepo(createRepo(WORKFLOW));
    const commit = await repo.push('fix', { 'a.txt': 'two\n' });
    await repo.failJob(commit, 'test', 'Running\nExpected 1');
    // Gitea lists the runs only for the repo's owner.
    const { workflow_runs: runs } = await repo.api('boss', 'GET', `/actions/runs?head_sha=${commit}`);
    const { jobs } = await repo.api('zed', 'GET', `/actions/runs/${runs[0].id}/jobs`);
    expect(jobs).toMatchObject([{ name: 'test', conclusion: 'failure' }]);
    const headers = { authorization: `token ${site().token}` };
    const log = await fetch(`${site().apiUrl}/repos/${repo.name}/actions/jobs/${jobs[0].id}/logs`, { headers });
    expect(await log.text()).toMatch(/^\S+Z Running\n\S+Z Expected 1\n$/);
  });

  test("a test sees the bot's requests alone, before and after they take effect, and can drop the answer", async () => {
    const repo = await site().addRepo(createRepo());
    const issue = await repo.openIssue('ana', 'Hello', '');
    const counts: number[] = [];
    site().intercept = async (_, act) => {
      counts.push((await repo.comments(issue)).length);
      expect(await act()).toMatchObject({ status: 201, body: { body: 'Hi' } });
      counts.push((await repo.comments(issue)).length);
      return 'drop';
    };
    await expect(repo.comment('zed', issue, 'Hi')).rejects.toThrow('fetch failed');
    expect(counts).toEqual([0, 1]);
    expect(site().requests).toMatchObject([{ route: 'POST /issues/1/comments', repo: repo.name }]);

    site().intercept = undefined;
    await repo.api('zed', 'POST', `/issues/${issue}/reactions`, { content: 'eyes' });
    expect(await repo.reactions(issue)).toEqual([{ by: 'zed', content: 'eyes' }]);
  });
});
