import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { call, say, type Turn } from '@zombie/scripted-model';
import axe from 'axe-core';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { createRepo, git, makefile } from '../support/repo';
import { shell, write } from '../support/scripts';
import { addHookSecret, deliver, fromGithub } from '../support/webhooks';
import { change, createBundle, ended, install, post, recordOf, steer } from '../support/zombies';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script><a href=//example.com>x</a>';
const repairing = latch();

async function script({ opening, step, latest }: Turn) {
  if (latest.includes('Say it in French')) return say('Voilà.');
  if (opening.includes('Let us talk')) return say(latest.includes('And then?') ? 'Then we ship.' : MARKUP);
  if (opening.includes('Set up CI')) {
    const blocked = call('finish', { outcome: 'blocked', summary: `On which branch? ${MARKUP}` });
    if (latest.includes('On main')) return write('.github/workflows/ci.yml', 'on: push\n');
    return step === 0 ? blocked : call('finish', { outcome: 'done', summary: 'CI runs on each push.' });
  }
  if (opening.includes('Hold on'))
    return latest.includes('Go on') || opening.includes('Go on') ? say('Went on.') : new Promise<never>(() => {});
  if (opening.includes('Clean up'))
    return step === 0 ? { ...shell('echo clean\u202eed | wc -c'), text: 'It is stale.' } : say(latest);
  if (!opening.includes('Write the answer'))
    return step === 0 ? call('memory_store', { key: 'seen', content: MARKUP }) : say(MARKUP);
  if (step === 2) await repairing.opened;
  return [write('answer.txt', 'wrong\n'), say('Written.'), write('answer.txt', 'right\n')][step] ?? say('Mended.');
}

const shows = (where: Page | Locator, text: string | RegExp) => where.getByText(text).first().waitFor();
const click = (where: Page | Locator, name: string) => where.getByRole('button', { name, exact: true }).click();
const choose = (page: Page, name: string) => page.getByRole('radio', { name }).check();
const stepOf = (page: Page, text: RegExp) => page.getByRole('option').filter({ hasText: text }).first();
const hasStatus = (page: Page, status: string) => shows(page.getByRole('status', { name: 'Status' }), status);
const go = (page: Page, section: string) =>
  page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name: section }).click();
const open = (page: Page, path: string) => page.goto(new URL(`/console${path}`, page.url()).href);
const json = async (response: Promise<Response>) => JSON.parse(await (await response).text());

async function isAccessible(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(), null`);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
}

async function staysText(where: Locator) {
  await shows(where, MARKUP);
  expect(await where.locator('img, script, a[href*="example"]').count()).toBe(0);
}

async function followsARepair(zr: Installation, page: Page) {
  const check = `printf '\\033[31mwrong\\033[0m ${MARKUP}\\n'; ! grep -qs wrong answer.txt`;
  const repo = createRepo({ Makefile: makefile({ test: check }) });
  await shows(page, 'No runs yet');
  const { id } = await json(post(zr, '/v1/runs', { spec: 'Write the answer', source: { kind: 'remote', url: repo } }));
  await page.getByRole('link', { name: 'Write the answer' }).click();
  await stepOf(page, /Repair 1 of 3/).waitFor();
  await hasStatus(page, 'Running');

  await stepOf(page, /Gate test.*Fail/).click();
  const inspector = page.getByRole('region', { name: 'Inspector' });
  await staysText(inspector);
  expect(await inspector.getByText('wrong', { exact: true }).getAttribute('style')).toContain('--ansi-red');
  await choose(page, 'What the model saw');
  await shows(inspector, 'with 3 messages');
  await choose(page, 'Diff');
  await shows(inspector.locator('.add'), 'wrong');

  repairing.open();
  await hasStatus(page, 'Completed');
  await page.getByRole('listbox').press('End');
  await shows(inspector.getByRole('heading', { level: 2 }), 'Completed');
  await shows(inspector.locator('.add'), 'right');
  await page.getByRole('img', { name: /Spend over 5 requests/ }).waitFor();
  await isAccessible(page);
  await click(page, 'Verify');
  await shows(page, 'The log is intact and signed.');
  await page.keyboard.press('Escape');
  await page.getByRole('radio', { name: 'Diff' }).press('Escape');
  await page.getByRole('region', { name: 'Overview' }).waitFor();
  expect(await page.evaluate('document.activeElement.role')).toBe('listbox');
  return { id, repo };
}

async function forks(zr: Installation, page: Page, { id, repo }: { id: string; repo: string }) {
  await page
    .getByRole('option')
    .filter({ hasText: /finish/ })
    .last()
    .click();
  await click(page, 'Fork from here');
  await page.getByLabel('Message').fill('Say it in French');
  await click(page, 'Start the fork');
  await shows(page.getByRole('region', { name: 'Overview' }), 'Voilà.');
  await hasStatus(page, 'Completed');
  const fork = await recordOf(zr, /run_\w+/.exec(page.url())![0]);
  expect(fork).toMatchObject({ forked_from: { run: id }, actor: 'fork:ana' });
  expect(git(repo, 'show', `${fork.branch}:answer.txt`)).toBe('right');
}

async function sendsAgainAfterLostAnswers(zr: Installation, page: Page) {
  const taken: string[] = [];
  await page.route('**/fork', async (route) => {
    const response = await route.fetch();
    taken.push((await response.json()).id);
    await (taken.length < 3 ? route.abort() : route.fulfill({ response }));
  });
  for (const message of ['Say it in German', 'Say it in German', 'Say it in French, please']) {
    await click(page, 'Fork');
    await page.getByLabel('Message').fill(message);
    await click(page, 'Start the fork');
    if (message.includes('French')) break;
    await shows(page, 'may have been taken all the same');
    await click(page, 'Back');
  }
  await eventually(() => expect(page.url()).toContain(taken[2]));
  expect([taken[1] === taken[0], taken[2] === taken[0]]).toEqual([true, false]);
  expect((await ended(zr, taken[2]!)).result).toBe('Voilà.');
  await page.unroute('**/fork');
}

async function showsAZombie(zr: Installation, page: Page) {
  const triggers = [
    { type: 'webhook', source: 'github', signature: { secret_ref: 'hook' } },
    { type: 'cron', schedule: '0 0 29 2 *' },
    { type: 'api' },
  ];
  await addHookSecret(zr);
  await install(zr, createBundle('medic', { triggers, tools: ['shell'], approvals: [{ tool: 'shell' }] }));
  await deliver(zr, 'medic', fromGithub('issues', {}, 'another secret'));
  await ended(zr, (await deliver(zr, 'medic', fromGithub('issues', { title: MARKUP }))).run_id);
  await go(page, 'Zombies');
  await page.getByRole('link', { name: 'medic' }).click();
  for (const text of [/signature .* does not match/, /in \d+ (days|h|min)/, 'of $50.00']) await shows(page, text);
  await page.getByText('seen', { exact: true }).click();
  await staysText(page.getByRole('region', { name: 'Memory' }));

  await page.getByRole('link', { name: /issues/ }).click();
  await staysText(page.getByRole('region', { name: 'Overview' }));
  await stepOf(page, /Started by/).click();
  await staysText(page.getByRole('region', { name: 'Inspector' }));
}

async function steersCancelsAndResumes(zr: Installation, page: Page) {
  await change(zr, 'medic', 'stop');
  await open(page, `/runs/${await steer(zr, 'medic', 'Hold on')}`);
  await shows(page, 'is stopped, so this run waits');
  await change(zr, 'medic', 'resume');
  await stepOf(page, /Request 1/).waitFor();
  await click(page, 'Steer');
  await page.getByLabel('Message').fill('Mind the cache');
  await click(page, 'Send');
  await click(page, 'Cancel');
  await click(page, 'Cancel the run');
  await stepOf(page, /Cancelled by ana/).waitFor();
  await click(page, 'Resume');
  await page.getByLabel('Message').fill('Go on');
  await click(page, 'Resume the run');
  await shows(page, 'Went on.');
}

async function approves(zr: Installation, page: Page) {
  const run = await steer(zr, 'medic', 'Clean up');
  await go(page, 'Runs');
  await shows(page.getByRole('region', { name: 'Needs a person' }), 'Asks to call shell');
  await go(page, 'Approvals');
  await shows(page.getByRole('article').locator('dd'), 'echo cleanU+202Eed');
  await shows(page, '1 invisible or direction-changing character');
  await isAccessible(page);
  await click(page, 'Approve');
  await shows(page.getByRole('article'), 'Approved by ana');
  expect((await ended(zr, run)).result).toMatch(/^11$/m);

  await open(page, `/runs/${await steer(zr, 'medic', 'Clean up again')}`);
  await page.getByLabel('Reason').fill('Not today');
  await click(page, 'Deny');
  await shows(page.getByRole('region', { name: 'Overview' }), 'Not today');

  // Ben decides while this click is on its way.
  await open(page, `/runs/${await steer(zr, 'medic', 'Clean up once more')}`);
  await page.route('**/approve', async (route) => {
    await post(zr, new URL(route.request().url()).pathname.replace(/approve$/, 'deny'), { actor: 'ben' });
    await route.continue();
  });
  await click(page, 'Approve');
  await shows(page, /too late\. Denied by ben/);
}

/** Another server of this machine, in the browser that is signed in. */
async function keepsOtherOriginsOut(zr: Installation, page: Page) {
  const { origin } = new URL(page.url());
  const received: string[] = [];
  const other = createServer((request, response) => {
    received.push(JSON.stringify(request.headers));
    response.setHeader('content-type', 'text/html').end(`<iframe src="${origin}/console/"></iframe>`);
  }).listen(0, '127.0.0.1');
  await once(other, 'listening');
  onTestFinished(() => void other.close());
  const tab = await page.context().newPage();
  await tab.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);

  const tried = await tab.evaluate(async (origin) => {
    const attempt = (path: string, init: RequestInit) =>
      fetch(origin + path, { credentials: 'include', ...init }).then(
        ({ type }) => type,
        () => 'refused',
      );
    return [
      await attempt('/v1/runs', {}),
      await attempt('/v1/zombies/medic/kill', { method: 'POST', mode: 'no-cors' }),
      await attempt('/v1/zombies/medic/kill', { method: 'POST', headers: { authorization: 'Bearer any' } }),
    ];
  }, origin);
  expect(tried).toEqual(['refused', 'refused', 'refused']);
  expect(await tab.evaluate('localStorage.length + document.cookie')).toBe('0');
  expect(tab.frames().map((frame) => frame.url())).not.toContain(`${origin}/console/`);
  expect(received.join()).not.toMatch(/cookie|authorization|zrs_/i);
  expect(await json(zr.http('/v1/zombies/medic'))).toMatchObject({ state: 'active' });
  await tab.close();
}

async function keepsAnErrorInView(page: Page) {
  await open(page, '/zombies/nobody');
  await shows(page, 'There is no zombie');
  const asked = latch();
  await page.route('**/v1/zombies/nobody', () => asked.open());
  await page.evaluate('dispatchEvent(new Event("visibilitychange"))');
  await asked.opened;
  expect(await page.getByRole('alert').innerText()).toContain('There is no zombie');
}

async function signsOut(zr: Installation, page: Page) {
  const kept = await page.evaluate<string>('JSON.stringify(localStorage)');
  const headers = { authorization: `Bearer ${/zrs_[\w-]+/.exec(kept)![0]}` };
  const slowServer = latch();
  await page.route('**/v1/console/session', (route) => slowServer.opened.then(() => route.continue()));
  await click(page, 'Sign out');
  await shows(page, 'Sign in to');
  slowServer.open();
  await eventually(async () => expect((await zr.http('/v1/runs', { headers })).status).toBe(401));
}

async function keepsAViewersRole(zr: Installation, page: Page, link: string) {
  const { token } = await json(post(zr, '/v1/tokens', { name: 'viewer', role: 'read', request_id: 'viewer' }));
  await signsOut(zr, page);
  await page.goto(link);
  await shows(page, 'That link has been used');
  await page.setViewportSize({ width: 390, height: 844 });
  await open(page, `/runs/${await steer(zr, 'medic', 'Clean up at last')}`);
  await page.getByLabel('Token').fill(token);
  await click(page, 'Sign in');
  await shows(page, 'Only an approver or an admin can decide this.');
  expect(
    await page.getByRole('button', { name: /^(Approve|Deny|Cancel|Steer|Fork|Resume|Verify)/ }).allInnerTexts(),
  ).toEqual(['Verify']);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);

  const kept = await page.evaluate<string>('JSON.stringify(localStorage)');
  expect(kept).not.toContain(token);
  const headers = { authorization: `Bearer ${/zrs_[\w-]+/.exec(kept)![0]}` };
  for (const path of ['/v1/zombies/medic/kill', '/v1/console/codes', '/v1/console/session'])
    expect((await zr.http(path, { method: 'POST', headers })).status, path).toBe(403);

  await page.context().setOffline(true);
  await shows(page, 'The connection to the server is lost');
  await page.context().setOffline(false);
  await zr.http('/v1/tokens/viewer', { method: 'DELETE' });
  await shows(page, 'Your session has ended');
  await page.goto((await zr.cli(['console'])).stdout.trim());
  await shows(page.getByRole('banner'), 'Admin');
}

async function answersAndAccepts(zr: Installation, page: Page) {
  const repo = createRepo();
  const { id } = await json(post(zr, '/v1/runs', { spec: 'Set up CI', source: { kind: 'remote', url: repo } }));
  await open(page, `/runs/${id}`);
  await staysText(page.getByRole('region', { name: "The agent's question" }));
  await page.getByLabel('Your reply').fill('On main');
  await click(page, 'Reply and resume');
  await hasStatus(page, 'Needs review');
  await shows(page, /ci\.yml is a CI workflow/);
  await isAccessible(page);
  await choose(page, 'Changes');
  await shows(page, 'Flagged');
  await choose(page, 'Timeline');
  await click(page, 'Accept');
  await page.getByLabel('Message').fill('As asked');
  await click(page, 'Accept and deliver');
  await hasStatus(page, 'Completed');
  await shows(page, /As asked.*ci\.yml/);
  expect(git(repo, 'branch', '--list', 'zombie/*')).toContain(id);
}

async function talksInAThread(zr: Installation, page: Page) {
  await install(zr, createBundle('talker'));
  await steer(zr, 'talker', 'Let us talk', { thread: 'plans' });
  await go(page, 'Threads');
  await page.getByRole('link', { name: 'Let us talk' }).click();
  const log = page.getByRole('log');
  await staysText(log);

  const lost = latch();
  await page.route('**/messages', (route) => lost.opened.then(() => route.fetch()).then(() => route.abort()));
  await page.getByLabel('Your reply').fill('And then?');
  await click(page, 'Send');
  await shows(log, 'Sending…');
  lost.open();
  await shows(page, 'may have been taken all the same');
  await shows(log, 'Then we ship.');
  await page.unroute('**/messages');
  expect(await page.getByLabel('Your reply').inputValue()).toBe('And then?');
  await click(page, 'Send');
  await eventually(async () => expect(await page.getByLabel('Your reply').inputValue()).toBe(''));
  expect((await json(zr.http('/v1/zombies/talker/threads/plans/entries'))).items).toHaveLength(4);
  expect(await log.getByRole('listitem').filter({ hasText: 'And then?' }).count()).toBe(1);
  await isAccessible(page);
  await page.getByRole('link', { name: 'Its run' }).click();
  await page.getByRole('link', { name: 'Its thread' }).waitFor();
}

// One test, since a server and a browser cost more than all that is done with them.
test('the console, in Chromium against the runtime', { timeout: 480_000 }, async () => {
  const zr = new Installation();
  await zr.model(script);
  const [server, browser] = await Promise.all([zr.serve(), launchBrowser()]);
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1400, height: 1200 }, reducedMotion: 'reduce' });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const link = await eventually(() => /Console: (\S+)/.exec(server.seen.stdout)![1]!);
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => new URL(request.url()).origin === new URL(link).origin || faults.push(request.url()));

  const policy = (await page.goto(link))!.headers()['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  await forks(zr, page, await followsARepair(zr, page));
  await sendsAgainAfterLostAnswers(zr, page);
  await showsAZombie(zr, page);
  await steersCancelsAndResumes(zr, page);
  await approves(zr, page);
  await answersAndAccepts(zr, page);
  await talksInAThread(zr, page);
  await keepsOtherOriginsOut(zr, page);
  await keepsAnErrorInView(page);
  await keepsAViewersRole(zr, page, link);
  expect(faults).toEqual([]);
});
