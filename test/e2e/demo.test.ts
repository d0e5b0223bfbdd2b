import { inOrder } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { git, scratch } from '../support/repo';
import { oneChange, outcomes } from '../support/scripts';

test("the demo goes through a continuation, a failed gate and a repair, and never uses the user's key", async () => {
  const zombie = new Installation();
  const usersModel = await zombie.model(inOrder());

  const { code, stdout, stderr } = await zombie.cli(['demo', '--json']);

  const record = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(stderr).toContain('SCRIPTED MODEL');
  expect(record.continuations).toBe(1);
  expect(outcomes(record)).toEqual(['lint FAIL', 'lint PASS', 'test PASS', 'build PASS']);
  expect(git(record.repo.location, 'show', `${record.branch}:src/parse.mjs`)).toContain('let total');
  expect(usersModel.exchanges).toEqual([]);
  expect((await zombie.cli(['replay', record.id])).stdout).toContain('repair 1 of 3 for lint');
  expect((await zombie.json(['runs', 'list'])).items).toEqual([]);
});

test("demo --live needs the user's key, and uses it", async () => {
  const zombie = new Installation();
  expect(await zombie.cli(['demo', '--live'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
  const model = await zombie.model(oneChange);
  expect((await zombie.cli(['demo', '--live'])).stderr).not.toContain('SCRIPTED');
  expect(model.exchanges[0]?.turn.opening).toContain('parseDuration');
});

test('doctor passes with an empty cache, and names what is wrong', { tags: ['long'] }, async () => {
  const zombie = new Installation();
  zombie.env.XDG_CACHE_HOME = scratch();
  const healthy = await zombie.json(['doctor']);
  expect(healthy.checks.filter(({ status }: { status: string }) => status !== 'ok')).toMatchObject([
    { name: 'model key' },
  ]);
  expect(healthy.ok).toBe(true);

  const { code, stdout } = await zombie.cli(['doctor'], { env: { ZOMBIE_MODEL: 'unknown' } });
  expect(code).toBe(1);
  expect(stdout).toMatch(/problem +model +The model "unknown" has no known price/);
});
