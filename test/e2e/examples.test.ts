import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { call, say, type Turn } from '@zombie/scripted-model';
import { expect, onTestFinished, test } from 'vitest';
import { clockAt } from '../support/clock';
import { startGitHub } from '../support/github';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, makefile, scratch, writeFiles } from '../support/repo';
import { outcomes, write } from '../support/scripts';
import { bundleFiles, ended, endedRuns, receipts } from '../support/zombies';

/** A loopback server that answers in JSON. */
async function standIn(answer: () => unknown) {
  const requests: { path: string; authorization?: string; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ path: request.url!, authorization: request.headers.authorization, body });
      response.setHeader('content-type', 'application/json').end(JSON.stringify(answer()));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

const vector = (value: number) => ({
  status: 'success',
  data: { resultType: 'vector', result: [{ metric: { job: 'checkout' }, value: [0, String(value)] }] },
});

/** Runs `init`, adds the credentials and installs. A group's wait is cut short, which is the only edit. */
async function setUp(
  zr: Installation,
  template: string,
  credentials: Record<string, { host?: string; fields: object }>,
  set: Record<string, string>,
) {
  const dir = join(scratch(), template);
  const next: string[] = (await zr.json(['init', dir, '--template', template])).next;
  const files = bundleFiles(dir);
  expect(files).toEqual(bundleFiles(join(ROOT, 'examples', template)));
  const printed = (pattern: RegExp) => [...next.join('\n').matchAll(pattern)].map(([, name]) => name).sort();
  expect(printed(/credential add (\S+)/g)).toEqual(Object.keys(credentials).sort());
  for (const [, name, field] of files.skill.matchAll(/\$\{secrets\.([\w-]+)\.(\w+)}/g))
    expect(next.find((line) => line.startsWith(`# ${name}.json`))).toContain(`"${field}"`);
  expect(printed(/--set '?(\w+)=/g)).toEqual(Object.keys(set).sort());

  writeFiles(dir, { 'TRIGGER.md': files.trigger.replace(/wait: \d+s/, 'wait: 1s') });
  for (const [name, { host, fields }] of Object.entries(credentials)) {
    const args = ['credential', 'add', name, '--data=@-', ...(host ? ['--host', host] : [])];
    expect(await zr.cli(args, { stdin: JSON.stringify(fields) })).toMatchObject({ code: 0 });
  }
  const values = Object.entries(set).flatMap(([key, value]) => ['--set', `${key}=${value}`]);
  expect(await zr.json(['validate', dir, ...values])).toMatchObject({ valid: true });
  expect(await zr.json(['install', '--from', dir, ...values])).toMatchObject({ name: template, unfilled: [] });
}

// The scripted model takes its addresses and headers from the prompt, as a real one has to.
const fromPrompt = ({ system }: Turn, pattern: RegExp) => pattern.exec(system)![1]!;
const authorized = (turn: Turn) => ({ authorization: fromPrompt(turn, /Authorization: (.*)/) });
const query = (turn: Turn) => call('http_request', { url: `${fromPrompt(turn, /GET (\S+\/query\?query=)/)}up` });
const postToSlack = (turn: Turn, text: string) =>
  call('http_request', {
    method: 'POST',
    url: fromPrompt(turn, /POST (\S+)/),
    headers: authorized(turn),
    body: { channel: fromPrompt(turn, /"channel": "(.*?)"/), text },
  });

const BOT_TOKEN = 'xoxb-made-up-for-this-test';

async function slackAndPrometheus(value: () => number) {
  const [slack, prometheus] = await Promise.all([
    standIn(() => ({ ok: true, ts: '1.1' })),
    standIn(() => vector(value())),
  ]);
  return {
    prometheus,
    credentials: { slack: { host: slack.url, fields: { bot_token: BOT_TOKEN } } },
    set: { prometheus_url: prometheus.url, slack_url: slack.url, slack_channel: '#ops' },
    posted: () =>
      slack.requests.map(({ path, authorization, body }) => {
        expect([path, authorization, JSON.parse(body).channel]).toEqual([
          '/api/chat.postMessage',
          `Bearer ${BOT_TOKEN}`,
          '#ops',
        ]);
        return JSON.parse(body).text;
      }),
  };
}

test(
  'init names the zombie after its folder, overwrites nothing, and its commands work as printed',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    await zr.model(() => say('Noted.'));
    const cwd = scratch({ 'taken/trigger.md': 'Mine', file: '' });
    const { name, next } = await zr.json(['init', "new/Zoë's Night Watch"], { cwd });
    expect(name).toBe('zoe-s-night-watch');
    for (const command of (next as string[]).filter((line) => /^zombiectl (install|steer)/.test(line))) {
      const args = execFileSync('sh', ['-c', command.replace('zombiectl', "printf '%s\\n'")], { encoding: 'utf8' });
      expect(await zr.cli(args.trimEnd().split('\n'), { cwd })).toMatchObject({ code: 0 });
    }

    const refused = await Promise.all(
      [['taken'], ['file'], ['日本'], ['x', '--template', 'medic']].map((args) => zr.cli(['init', ...args], { cwd })),
    );
    expect(refused).toMatchObject(
      ['overwrites nothing', 'another folder', 'gives no name', 'ci-medic'].map((words) => ({
        code: 2,
        stderr: expect.stringContaining(words),
      })),
    );
    expect(readFileSync(join(cwd, 'taken/trigger.md'), 'utf8')).toBe('Mine');
    expect(existsSync(join(cwd, 'taken/SKILL.md'))).toBe(false);
  },
);

test(
  'incident-investigator: a storm of alerts is one report in Slack, and the next incident recalls it',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    const { prometheus, credentials, set, posted } = await slackAndPrometheus(() => 0.31);
    const key = 'incident/HighErrorRate/checkout';
    const { exchanges } = await zr.model((turn) => {
      const seen = JSON.stringify(turn.body.messages);
      const report = `Errors at ${/0\.31/.exec(seen)?.[0]}.${seen.includes('bad deploy') ? ' Seen before.' : ''}`;
      const steps = [
        call('memory_recall', { key }),
        query(turn),
        postToSlack(turn, report),
        call('memory_store', { key, content: 'bad deploy' }),
      ];
      return steps[turn.step] ?? say('Reported.');
    });
    await zr.serve();
    await setUp(zr, 'incident-investigator', credentials, set);
    const { token } = await zr.json([
      'token',
      'add',
      'alertmanager',
      '--role',
      'trigger',
      '--zombie',
      'incident-investigator',
    ]);
    const notify = async (status: string, zone: string, instance: number) => {
      const commonLabels = { alertname: 'HighErrorRate', service: 'checkout', zone };
      const alerts = [
        { status, labels: { ...commonLabels, instance: `web-${instance}` }, startsAt: '2027-01-04T03:12:00Z' },
      ];
      const body = JSON.stringify({ version: '4', groupKey: `{}:{zone="${zone}"}`, status, commonLabels, alerts });
      const response = await zr.http('/v1/webhooks/incident-investigator', {
        method: 'POST',
        body,
        headers: { authorization: `Bearer ${token}` },
      });
      expect(response.ok).toBe(true);
    };

    await Promise.all([1, 2, 3, 4, 5].map((instance) => notify('firing', 'a', instance)));
    await endedRuns(zr, 'incident-investigator');
    await notify('resolved', 'b', 1);
    await notify('firing', 'b', 1);

    expect(await endedRuns(zr, 'incident-investigator', 2)).toMatchObject([
      { status: 'COMPLETED' },
      { status: 'COMPLETED' },
    ]);
    expect(posted()).toEqual(['Errors at 0.31.', 'Errors at 0.31. Seen before.']);
    expect(prometheus.requests).toMatchObject(
      Array(2).fill({ path: '/api/v1/query?query=up', authorization: undefined }),
    );
    expect(
      (await receipts(zr, 'incident-investigator'))
        .map(({ outcome }) => outcome)
        .sort()
        .join(' '),
    ).toBe('accepted accepted filtered grouped grouped grouped grouped');
    expect(JSON.stringify(exchanges)).not.toContain(BOT_TOKEN);
  },
);

test('ci-medic: a failed workflow ends in a pull request against the branch that failed, and a fork wakes nothing', async () => {
  const zr = new Installation();
  const work = createRepo({ Makefile: makefile({ test: 'grep -qx 19 vat.txt' }), 'vat.txt': '19\n' });
  git(work, 'switch', '-c', 'feature/prices');
  writeFiles(work, { 'vat.txt': '91\n', 'prices.txt': 'new\n' });
  git(work, 'add', '.');
  git(work, 'commit', '-m', 'Add prices');
  const head_sha = git(work, 'rev-parse', 'HEAD');
  git(work, 'switch', 'main');
  const hub = await startGitHub(work);
  const remote = hub.dir;
  Object.assign(zr.env, hub.env);
  const github = await standIn(() => ({
    jobs: [{ name: 'check', steps: [{ name: 'make test', conclusion: 'failure' }] }],
  }));
  await zr.model((turn) => {
    const url = fromPrompt(turn, /GET (http\S+)/).replace('<id>', /"id": ?(\d+)/.exec(turn.opening)![1]!);
    const steps = [
      call('http_request', { url, headers: authorized(turn) }),
      call('run_gate', { gate: 'test' }),
      write('vat.txt', '19\n'),
    ];
    return steps[turn.step] ?? say('Two digits were swapped.');
  });
  await zr.serve();
  const webhook_secret = 'a-made-up-webhook-secret';
  await setUp(
    zr,
    'ci-medic',
    {
      github: { host: github.url, fields: { api_token: 'a-made-up-token' } },
      'github-webhook': { fields: { webhook_secret } },
    },
    { repo: 'acme/shop', repo_url: hub.url, github_api_url: github.url },
  );
  const deliver = async (change: object) => {
    const repository = { full_name: 'acme/shop' };
    const run = {
      id: 4711,
      name: 'CI',
      conclusion: 'failure',
      head_branch: 'feature/prices',
      head_sha,
      head_repository: repository,
    };
    const body = JSON.stringify({ action: 'completed', workflow_run: { ...run, ...change }, repository });
    const signature = `sha256=${createHmac('sha256', webhook_secret).update(body).digest('hex')}`;
    const headers = { authorization: '', 'x-github-event': 'workflow_run', 'x-hub-signature-256': signature };
    return (await zr.http('/v1/webhooks/ci-medic', { method: 'POST', body, headers })).json() as Promise<{
      run_id: string;
    }>;
  };

  await deliver({ head_repository: { full_name: 'stranger/shop' } });
  await deliver({ conclusion: 'success' });
  const record = await ended(zr, (await deliver({})).run_id);
  await deliver({ head_branch: record.branch });

  expect(record.status).toBe('COMPLETED');
  expect(outcomes(record)).toEqual(['test FAIL', 'lint PASS', 'test PASS', 'build PASS']);
  expect(git(remote, 'rev-parse', `${record.branch}^`, 'feature/prices')).toBe(`${head_sha}\n${head_sha}`);
  expect(git(remote, 'show', `${record.branch}:vat.txt`)).toBe('19');
  expect(hub.pulls).toMatchObject([{ html_url: record.pull_request, base: { ref: 'feature/prices' }, draft: false }]);
  expect(github.requests).toMatchObject([
    { path: '/repos/acme/shop/actions/runs/4711/jobs?filter=latest', authorization: 'Bearer a-made-up-token' },
  ]);
  expect(await receipts(zr, 'ci-medic')).toMatchObject([
    { outcome: 'filtered', reason: expect.stringContaining('stranger/shop') },
    { outcome: 'filtered', reason: expect.stringContaining('success') },
    { outcome: 'accepted' },
    { outcome: 'filtered', reason: expect.stringContaining('a zombie made') },
  ]);
});

test(
  'scheduled-report: it posts at nine in its zone on weekdays, and compares with what it remembered',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    let requests = 1200;
    const { credentials, set, posted } = await slackAndPrometheus(() => requests);
    await zr.model((turn) => {
      const key = fromPrompt(turn, /with the key `(.*?)`/);
      const seen = JSON.stringify(turn.body.messages);
      const [before, now] = [/figure=(\d+)/.exec(seen)?.[1], /value\W+0\W+(\d+)/.exec(seen)?.[1]];
      const report = `${/Scheduled for (\S+)/.exec(turn.opening)![1]}: ${before ?? 'first'} → ${now}`;
      const steps = [
        call('memory_recall', { key }),
        query(turn),
        postToSlack(turn, report),
        call('memory_store', { key, content: `figure=${now}` }),
      ];
      return steps[turn.step] ?? say('Reported.');
    });
    // A Friday.
    const clock = clockAt('2027-01-08T13:00Z');
    await zr.serve(['up'], clock);
    await setUp(zr, 'scheduled-report', credentials, { ...set, timezone: 'America/New_York' });

    clock.set('2027-01-08T14:00Z');
    await endedRuns(zr, 'scheduled-report');
    requests = 1900;
    clock.set('2027-01-11T14:00Z');
    await endedRuns(zr, 'scheduled-report', 2);

    expect(posted()).toEqual(['2027-01-08T14:00:00Z: first → 1200', '2027-01-11T14:00:00Z: 1200 → 1900']);
    expect(await receipts(zr, 'scheduled-report')).toMatchObject([{ outcome: 'accepted' }, { outcome: 'accepted' }]);
  },
);
