import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ApprovalPage } from '@zombie/api';
import { Approval } from '@zombie/contracts';
import { finish, inOrder, say, type Script } from '@zombie/scripted-model';
import { expect, onTestFinished, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually } from '../support/processes';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { shell } from '../support/scripts';
import { change, createBundle, ended, install, post, recordOf, statusOf, steer } from '../support/zombies';

const SECRET = 'deploy-key-5f0c1b7e9a';

async function service() {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push([request.method, request.url, request.headers.authorization, body].filter(Boolean).join(' '));
      if (request.url === '/moved') response.writeHead(307, { location: '/elsewhere' });
      response.end('served');
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

/** Makes the requests that its task lists, in one reply, and answers with all that it is told. */
const requester: Script = ({ step, opening, latest }) => {
  if (step > 0) return say(latest);
  const inputs: object[] = JSON.parse(/<<(.*)>>/.exec(opening)![1]!);
  if (inputs.length === 0) return say('Nothing to do.');
  return { text: 'This rolls it back.', calls: inputs.map((input) => ({ name: 'http_request', input })) };
};

async function setUp() {
  const zr = new Installation();
  const [{ origin, requests }] = await Promise.all([service(), zr.model(requester)]);
  const server = await zr.serve();
  await zr.http('/v1/credentials/svc', {
    method: 'PUT',
    body: JSON.stringify({ fields: { key: SECRET }, host: origin }),
  });
  const approvals = [
    { tool: 'http_request', method: 'POST' },
    { tool: 'http_request', method: 'DELETE', timeout: '1s' },
    { tool: 'http_request', method: 'PUT', timeout: '4s' },
  ];
  await install(
    zr,
    createBundle('ops', { tools: ['http_request'], credentials: ['svc'], network: { allow: [origin] }, approvals }),
  );
  const json = async (path: string) => (await zr.http(path)).json();
  return {
    ...{ zr, server, requests, json },
    to: (path: string, method = 'POST') => ({ url: origin + path, method }),
    start: (...inputs: object[]) => steer(zr, 'ops', `Send <<${JSON.stringify(inputs)}>>`),
    asked: (run: string) =>
      eventually(async () => {
        const { status, approval } = await recordOf(zr, run);
        expect(status).toBe('WAITING');
        return approval!;
      }),
    listed: async (query = '') => ApprovalPage.parse(await json(`/v1/approvals?${query}`)),
    log: async (run: string): Promise<{ type: string; data: Record<string, unknown> }[]> =>
      (await json(`/v1/runs/${run}/events`)).items,
  };
}

test('an approval survives a crash, and of two people who decide at once one does', async () => {
  const { zr, server, requests, json, to, start, asked, listed, log } = await setUp();
  const input = { ...to('/rollback'), headers: { authorization: 'Bearer ${secrets.svc.key}' }, body: 'v1\u200b\u202e' };
  const run = await start({ ...input, method: 'post' });
  const approval = await asked(run);
  expect(approval).toMatchObject({ tool: 'http_request', input, explanation: 'This rolls it back.' });
  expect(Date.parse(approval.expires_at) - Date.parse(approval.requested_at)).toBe(3 * 86_400_000);

  // It holds neither the zombie's one slot nor money.
  expect((await ended(zr, await start())).status).toBe('COMPLETED');
  expect(await json('/v1/zombies/ops/budget')).toMatchObject({ held_dollars: 0 });
  expect(await statusOf(zr, 'ops')).toMatchObject({ running: 0, waiting: 0, parked: 1 });
  expect(await (await zr.http('/metrics')).text()).toContain('zombie_approvals_pending{zombie="ops"} 1');

  const brief = await start(to('/brief', 'PUT'));
  await asked(brief);
  await server.kill('SIGKILL');
  await zr.serve();
  expect((await ended(zr, brief)).result).toContain('timed out before anyone decided');
  expect((await post(zr, '/v1/reindex')).status).toBe(200);
  expect((await listed('status=pending')).items).toEqual([approval]);
  expect((await json('/v1/runs?status=WAITING')).items).toMatchObject([{ id: run }]);
  const { stdout } = await zr.cli(['approvals', 'list']);
  expect(stdout).toContain('"authorization": "Bearer ${secrets.svc.key}"');
  expect(stdout).toContain('"body": "v1\\u200b\\u202e"');
  expect(stdout).toContain(`zombiectl approvals approve ${approval.id}`);
  expect(requests).toEqual([]);

  const approveAs = async (name: string, role: string, person?: string) => {
    const { token } = await (await post(zr, '/v1/tokens', { name, role, request_id: name })).json();
    const init = {
      method: 'POST',
      body: JSON.stringify({ actor: 'mallory', person }),
      headers: { authorization: `Bearer ${token}` },
    };
    expect((await zr.http(`/v1/approvals/${approval.id}`, { headers: init.headers })).status).toBe(200);
    return () => zr.http(`/v1/approvals/${approval.id}/approve`, init);
  };
  expect((await (await approveAs('viewer', 'read'))()).status).toBe(403);
  const people = [await approveAs('bea', 'admin'), await approveAs('bridge', 'approver', 'cy')];
  const answers = await Promise.all(people.map((decide) => decide()));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  const winner = answers[0]!.ok ? 'bea' : 'cy (via bridge)';
  expect((await answers.find(({ ok }) => !ok)!.json()).detail).toContain(`was already approved by ${winner}`);

  expect(await ended(zr, run)).toMatchObject({ status: 'COMPLETED', approval: null, resumes: 0 });
  expect(requests).toEqual([`POST /rollback Bearer ${SECRET} ${input.body}`]);
  const events = await log(run);
  expect(events.filter(({ type }) => type === 'approval_decided')).toMatchObject([
    { data: { id: approval.id, status: 'approved', decided_by: winner } },
  ]);
  expect(JSON.stringify([events, await listed()])).not.toContain(SECRET);
});

test('denials, timeouts, cancels and kills end a wait, and no approval covers another request', async () => {
  const { zr, requests, json, to, start, asked, listed } = await setUp();
  const decide = (id: string, verb: string, body = {}) => post(zr, `/v1/approvals/${id}/${verb}`, body);

  // Nobody is asked about a request that could not leave.
  const unlisted = await service();
  const [barred, lacking] = [{ url: unlisted.origin, method: 'POST' }, to('/${secrets.svc.missing}')];
  const unasked = await ended(zr, await start(barred, lacking));
  expect(unasked.result).toMatch(/Not sent\. .*is not allowed.*Not sent\. .*has no field missing/s);
  expect([(await listed()).items, requests, unlisted.requests]).toEqual([[], [], []]);

  const several = await start(to('/one'), to('/read', 'GET'), to('/moved'), to('/gone', 'DELETE'));
  const first = await asked(several);
  await post(zr, `/v1/runs/${several}/messages`, { message: 'Mind the freeze.' });
  const denied = Approval.parse(await zr.json(['approvals', 'deny', first.id, '--reason', `Not with ${SECRET}`]));
  expect(denied).toMatchObject({ status: 'denied', decided_by: 'ana (server token)' });
  const second = await asked(several);
  expect(second.input).toEqual(to('/moved'));
  await change(zr, 'ops', 'stop');
  for (let sent = 0; sent < 2; sent++)
    expect((await decide(second.id, 'approve', { event_id: 'same' })).status).toBe(200);
  expect((await decide(second.id, 'approve', { event_id: 'same', reason: 'Edited' })).status).toBe(409);
  expect((await decide(second.id, 'deny', { event_id: 'same' })).status).toBe(409);
  expect((await recordOf(zr, several)).status).toBe('QUEUED');
  await change(zr, 'ops', 'resume');
  const { result } = await ended(zr, several);
  expect(result).toMatch(/denied it\. Their reason: Not with .*needs an approval of its own.*timed out.*the freeze/s);
  expect(JSON.stringify([result, denied])).not.toContain(SECRET);
  expect(requests.splice(0)).toEqual(['GET /read', 'POST /moved']);

  // A fork and a resume both ask anew.
  const cancelled = await start({ ...to('/sly', 'GET'), headers: { 'X-HTTP-Method-Override': 'POST' } });
  const withdrawn = await asked(cancelled);
  await post(zr, `/v1/runs/${cancelled}/cancel`);
  expect((await (await decide(withdrawn.id, 'approve')).json()).detail).toContain('its run was cancelled');
  expect((await ended(zr, cancelled)).status).toBe('CANCELLED');
  const at = (await json(`/v1/runs/${cancelled}/events`)).items.length;
  const fork = (await (await post(zr, `/v1/runs/${cancelled}/fork`, { at })).json()).id;
  const ofFork = await asked(fork);
  await post(zr, `/v1/runs/${cancelled}/resume`);
  const again = await asked(cancelled);
  expect(new Set([withdrawn.id, ofFork.id, again.id]).size).toBe(3);

  const pages: string[] = [];
  for (let cursor: string | null = ''; cursor !== null;) {
    const page = await listed(`zombie=ops&limit=1${cursor && `&cursor=${cursor}`}`);
    pages.push(...page.items.map(({ status }) => status));
    cursor = page.next_cursor;
  }
  expect(pages).toEqual(['pending', 'pending', 'withdrawn', 'expired', 'approved', 'denied']);
  expect((await listed(`run=${several}&status=denied`)).items).toEqual([denied]);
  expect((await listed('zombie=other')).items).toEqual([]);
  expect((await decide(`${first.id}9`, 'approve')).status).toBe(404);

  expect((await zr.http('/v1/zombies/ops', { method: 'DELETE' })).ok).toBe(true);
  for (const run of [fork, cancelled]) expect((await recordOf(zr, run)).failure_message).toBe('Cancelled by kill.');
  expect(await json(`/v1/approvals/${again.id}`)).toMatchObject({ status: 'withdrawn' });
  expect(requests).toEqual([]);
});

test(
  'a command that hosts its run says what waits, and the run goes on in a later one, after a restore',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    await zr.model(inOrder(shell('echo one > one.txt'), shell('cp one.txt two.txt'), finish('done', 'Done.')));
    const repo = createRepo({ Makefile: makefile() });
    const profile = createBundle('careful', { tools: ['shell'], approvals: [{ tool: 'shell' }] });
    const command = zr.startRun(repo, ['--profile', profile]);
    const run = await command.id();
    const idOf = (number: number) => `${run.replace('run', 'apr')}_${number}`;
    await command.shows(`zombiectl approvals approve ${idOf(1)}`);
    expect(command.seen.stderr).toContain('"command": "echo one > one.txt"');
    expect((await zr.cli(['approvals', 'approve', idOf(1)])).code).toBe(0);
    await command.shows(`zombiectl approvals approve ${idOf(2)}`);
    await command.kill('SIGKILL');

    expect((await zr.cli(['approvals', 'approve', idOf(2)])).stderr).toContain('Nothing is working on the run now');
    const [file, keys] = [join(scratch(), 'backup'), join(scratch(), 'keys')];
    expect((await zr.cli(['backup', file, '--keys', keys])).code).toBe(0);
    const restored = new Installation();
    Object.assign(restored.env, zr.env, { ZOMBIE_HOME: restored.home });
    expect(await restored.json(['restore', file, '--keys', keys])).toMatchObject({ runs: 1, unfinished: 1 });
    const record = await restored.json(['run', 'wait', run]);
    expect(record.status).toBe('COMPLETED');
    expect(git(repo, 'show', `${record.branch}:two.txt`).trim()).toBe('one');
  },
);
