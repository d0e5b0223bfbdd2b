import { expect, test } from 'vitest';
import { startGitHub } from '../support/github';
import { Installation } from '../support/installation';
import { createRepo } from '../support/repo';
import { oneChange } from '../support/scripts';

const by = (login: string, body: string, type = 'User') => ({ body, user: { login, type } });

test("an issue's URL is the task, and one that cannot be read starts nothing", async () => {
  const zombie = new Installation();
  const model = await zombie.model(oneChange);
  const cwd = createRepo();
  const hub = await startGitHub(cwd);
  Object.assign(zombie.env, hub.env);
  hub.permissions = { ana: 'write', eve: 'read' };
  const comments = [by('bob', '+1'), by('stale[bot]', 'No activity.', 'Bot'), by('ana', 'Round half up.')];
  hub.issues[7] = { title: '[Bug]: Totals are a cent off', ...by('eve', '1.005 gives 1.00'), comments };
  hub.issues[8] = { title: 'A change', pull_request: {}, comments: [] };
  const url = (number: number) => hub.url.replace('.git', `/issues/${number}`);

  for (const [args, message, env] of [
    [[url(9)], /answered 404.*GITHUB_TOKEN may read/],
    [[url(7)], /answered 404.*For a private repo, set GITHUB_TOKEN/, { GITHUB_TOKEN: undefined }],
    [[url(8)], /is a pull request/],
    [['Fix it', '--spec', '-'], /given twice/],
  ] as const) {
    expect(await zombie.cli(['run', ...args], { cwd, env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  }
  const record = await zombie.json(['run', url(7)], { cwd });

  expect(record).toMatchObject({ status: 'COMPLETED', title: 'Totals are a cent off' });
  expect(record.branch).toBe(`zombie/${record.id}/totals-are-a-cent-off`);
  const seen = JSON.stringify(model.exchanges[0]);
  expect(seen).toContain('1.005 gives 1.00\\n</outside_data>');
  expect(seen).toContain('by ana, who has write access\\n\\nRound half up.');
  expect(seen).not.toMatch(/by bob|No activity/);
});
