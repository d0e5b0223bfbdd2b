import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toNanos } from '@zombie/budget';
import { SpendReport } from '@zombie/contracts';
import { say } from '@zombie/scripted-model';
import axe from 'axe-core';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser';
import { Installation } from '../support/installation';
import { service } from '../support/loopback';
import { eventually } from '../support/processes';
import { scratch } from '../support/repo';
import { createBundle, ended, install, post, steer } from '../support/zombies';

const PERSON = '=<b>ana</b>';

async function showsInTheConsole(link: string) {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(link);
  await page.getByRole('status').filter({ hasText: 'daily cap is used up' }).getByRole('link').click();
  await page.getByRole('radio', { name: 'Person' }).check();
  await page.getByRole('rowheader', { name: PERSON }).waitFor();
  await page.getByRole('img', { name: /Spend over 7 days/ }).waitFor();
  await page.getByText('Full. It has room again').waitFor();
  expect(await page.getByRole('region', { name: 'Outcomes' }).innerText()).toMatch(
    /Completed\s+2 runs.*Failed\s+1 run/s,
  );
  await page.evaluate(`(() => { ${axe.source} })(), null`);
  for (const [colorScheme, width] of [
    ['light', 1280],
    ['dark', 360],
  ] as const) {
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 1400 })]);
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
  }
  const [saved] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name: 'CSV' }).click()]);
  return readFileSync(await saved.path(), 'utf8');
}

test("the installation's cap counts earlier spend, warns, stops every zombie, and outlives a restore", async () => {
  const zr = new Installation();
  await zr.model(() => ({ ...say('Done.'), outputTokens: 4000 }));
  const server = await zr.serve();
  const get = async (path: string) => (await zr.http(path)).text();
  const ask = async (zombie: string, actor: string) => ended(zr, await steer(zr, zombie, 'Go.', { actor }));
  const channel = await service((_request, response) => response.end());
  await zr.json(['credential', 'add', 'ops', '--data', '@-'], { stdin: JSON.stringify({ url: channel.url }) });
  const notify = [{ type: 'slack', credential: 'ops' }];
  await Promise.all(['one', 'two'].map((name) => install(zr, createBundle(name, { notify }))));
  const first = await ask('one', PERSON);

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
  expect(csv).toContain(`\n"'${PERSON}",${first.cost_dollars},0,1,1,${first.cost_dollars}\n`);
  expect(await showsInTheConsole(/Console: (\S+)/.exec(server.seen.stdout)![1]!)).toBe(`\ufeff${csv}`);
  const warnings = () => channel.seen.filter(({ body }) => body.includes('The installation has spent'));
  await eventually(() => expect(warnings()).toHaveLength(1));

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
