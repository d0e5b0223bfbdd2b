import { join } from 'node:path';
import { toNanos } from '@zombie/budget';
import { SpendReport } from '@zombie/contracts';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { scratch } from '../support/repo';
import { createBundle, ended, install, post, steer } from '../support/zombies';

test("the installation's cap counts earlier spend, warns, stops every zombie, and outlives a restore", async () => {
  const zr = new Installation();
  await zr.model(() => ({ ...say('Done.'), outputTokens: 4000 }));
  const server = await zr.serve();
  const get = async (path: string) => (await zr.http(path)).text();
  const ask = async (zombie: string, actor: string) => ended(zr, await steer(zr, zombie, 'Go.', { actor }));
  await Promise.all(['one', 'two'].map((name) => install(zr, createBundle(name))));
  const first = await ask('one', '=ana()');

  const cap = Number((first.cost_dollars * 2.2).toFixed(2));
  const set = await zr.json(['cap', '--daily', `$${cap}`, '--monthly', '100']);
  expect(set).toMatchObject({ daily: { cap_dollars: cap, spent_dollars: first.cost_dollars }, warnings: [] });
  const second = await ask('two', 'bo');
  expect((await zr.cli(['list'])).stderr).toMatch(/of its daily cap of \$0\.\d+ \((8|9)\d%\).*zombiectl cap --daily/);
  expect(server.seen.stderr).toContain('The installation has spent');
  expect(await get('/metrics')).toContain(`zombie_installation_cap_dollars{window="daily"} ${cap}`);

  const refused = await ask('one', 'bo');
  expect(refused).toMatchObject({ cost_dollars: 0, budget_breach: { cap: 'daily', installation: true } });
  expect(refused.failure_message).toMatch(/^The installation's daily cap .* "zombiectl cap --daily DOLLARS", or wait/);
  expect((await post(zr, '/v1/caps', { daily_dollars: 0 })).status).toBe(400);

  const report = SpendReport.parse(JSON.parse(await get('/v1/spend?by=person')));
  expect(toNanos(report.total.dollars)).toBe(toNanos(first.cost_dollars) + toNanos(second.cost_dollars));
  expect(report.outcomes).toMatchObject([
    { outcome: 'COMPLETED', runs: 2 },
    { outcome: 'FAILED', runs: 1, dollars: 0 },
  ]);
  const csv = (await zr.cli(['spend', '--by', 'person', '--csv'])).stdout;
  expect(csv).toContain(`\n"'=ana()",${first.cost_dollars},0,1,1,${first.cost_dollars}\n`);

  const file = join(scratch({}), 'backup');
  await zr.json(['backup', file, '--keys', `${file}.keys`]);
  const restored = new Installation();
  await restored.json(['restore', file, '--keys', `${file}.keys`]);
  expect(await restored.json(['cap', '--monthly', 'none'])).toMatchObject({
    daily: { cap_dollars: cap, spent_dollars: report.total.dollars, full: true },
    monthly: { cap_dollars: null },
  });

  await post(zr, '/v1/caps', { daily_dollars: null });
  await post(zr, `/v1/runs/${refused.id}/resume`, { actor: 'cy' });
  const resumed = await ended(zr, refused.id);
  expect(resumed.status).toBe('COMPLETED');
  const table = (await zr.cli(['spend', 'one', '--by', 'person'])).stdout;
  expect(table).toMatch(/^cy +\$0\.04\d* +\d+% +1 +1 /m);
  expect(table).toContain('2 completed');
});
