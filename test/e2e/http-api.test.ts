import { Validator } from '@seriousme/openapi-schema-validator';
import { call, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { openApiClient } from '../support/openapi';
import { createRepo } from '../support/repo';
import { bundleFiles, createBundle, ended, receipts } from '../support/zombies';

test('the run routes need the token, refuse bad input as problems, deduplicate and resume', async () => {
  const zombie = new Installation();
  await zombie.serve();
  const post = (body: unknown, headers?: Record<string, string>) =>
    zombie.http('/v1/runs', { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body), headers });
  const source = { kind: 'remote', url: `file://${createRepo()}` };

  for (const authorization of ['', 'Bearer wrong']) {
    for (const path of ['/v1/runs', `/v1/blobs/${'0'.repeat(64)}`, '/healthz/../v1/runs', '/%76%31/runs']) {
      expect((await zombie.http(path, { headers: { authorization } })).status).toBe(401);
    }
    expect((await post({ check: true, source }, { authorization })).status).toBe(401);
  }
  expect((await zombie.http('/readyz', { headers: { authorization: '' } })).status).toBe(200);

  const doctor = await zombie.cli(['doctor'], { env: { ANTHROPIC_API_KEY: 'of-this-shell' } });
  expect(doctor.stdout).toMatch(/warning +model key +The running server has none/);

  const refusals = [
    [await post('{'), 400, /JSON/],
    [await post({ source }), 400, /either "spec" or "check"/],
    [await post({ check: true, source, budget: 1 }), 400, /budget/],
    [await post({ spec: 'Work', source }), 400, /no model key/],
    [await zombie.http('/v1/runs/nonsense'), 400, /run id/],
    [await zombie.http(`/v1/runs/run_${'0'.repeat(20)}`), 404, /no run/],
    [await zombie.http('/v1/nothing'), 404, /no route \/v1\/nothing/],
    [await zombie.http('/v1/runs/%zz'), 400, /url/],
    [await zombie.http('/v1/runs', { method: 'PATCH', body: '{}' }), 405, /takes POST, GET, not PATCH/],
    [await post({ check: true, source }, { 'content-type': 'application/x-www-form-urlencoded' }), 415, /Send JSON/],
    [await post({ spec: 'x'.repeat(10 * 2 ** 20), source }), 413, /at most \d+ bytes/],
  ] as const;
  for (const [response, status, detail] of refusals) {
    expect(response.headers.get('content-type')).toContain('application/problem+json');
    expect(await response.json()).toMatchObject({ status, detail: expect.stringMatching(detail) });
  }

  const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
  const traceparent = `00-${trace}-00f067aa0ba902b7-01`;
  const sent = await Promise.all([1, 2, 3].map(() => post({ check: true, source, event_id: 'same' }, { traceparent })));
  expect(sent.map(({ status }) => status)).toEqual([202, 202, 202]);
  const { items } = await zombie.json(['runs', 'list']);
  expect(items).toHaveLength(1);

  const headers = { accept: 'text/event-stream', 'last-event-id': '2' };
  const stream = await (await zombie.http(`/v1/runs/${items[0].id}/events`, { headers })).text();
  expect(stream).toMatch(/^id: 3\ndata: [^]*"type":"run_ended".*"COMPLETED".*\n\n$/);
  expect(stream).toContain(trace);
  expect(await (await zombie.http(`/v1/runs/${items[0].id}/events?cursor=1&limit=2`)).json()).toMatchObject({
    items: [{ seq: 2 }, { seq: 3 }],
    next_cursor: '3',
  });
});

test('every operation of the OpenAPI document checks its token, and answers as the document says', async () => {
  const zr = new Installation();
  await zr.model(({ step }) => (step === 0 ? call('memory_store', { key: 'note', content: 'text' }) : say('Done.')));
  await zr.serve();
  const { document, operations, params, check, send } = await openApiClient(zr);
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  expect(document.openapi).toMatch(/^3\.1\./);
  const succeed = async (...request: Parameters<typeof send>) => {
    const { status, json, where } = await send(...request);
    expect(status, where).toBeLessThan(300);
    return json;
  };

  const triggers = [{ type: 'api' }, { type: 'webhook', source: 'alerts' }, { type: 'cron', schedule: '0 0 29 2 *' }];
  for (const name of ['mine', 'other']) {
    await succeed('POST', '/v1/zombies', { body: bundleFiles(createBundle(name, { triggers })) });
  }
  const issue = async (name: string, role: string, zombie?: string): Promise<string> =>
    (await succeed('POST', '/v1/tokens', { body: { name, role, zombie, request_id: name } })).token;
  const [read, approver, trigger, revoked] = [
    await issue('r', 'read'),
    await issue('p', 'approver'),
    await issue('t', 'trigger', 'mine'),
    await issue('a', 'admin'),
  ];
  await succeed('GET', '/v1/tokens', { token: revoked });
  await succeed('DELETE', '/v1/tokens/{token}', { params: { token: 'a' } });
  Object.assign(params, { zombie: 'mine', token: 'r', name: 'tracker', source: 'alerts' });
  await succeed('PUT', '/v1/credentials/{name}', { body: { fields: { key: 'a-long-secret' }, host: 'example.com' } });
  const body = { message: 'Hello' };
  const MESSAGES = '/v1/zombies/{zombie}/messages';
  params.run = (await succeed('POST', MESSAGES, { token: trigger, body })).run_id;
  expect(await ended(zr, params.run!)).toMatchObject({ status: 'COMPLETED', actor: 'steer:t' });
  const upload = { method: 'POST', body: 'bytes', headers: { 'content-type': 'application/octet-stream' } };
  params.hash = JSON.parse(await (await zr.http('/v1/blobs', upload)).text()).blob;

  const open = operations.filter(({ security }) => security.length === 0);
  expect(open.map(({ path }) => path)).toEqual(['/healthz', '/readyz']);
  // Right in its form and its name, and wrong in its secret.
  const forged = read.replace(/.$/, (last) => (last === '0' ? '1' : '0'));
  for (const operation of operations.filter((each) => !open.includes(each))) {
    const { method, path, security } = operation;
    const reads = method === 'GET' || method === 'HEAD';
    const isWebhook = path.startsWith('/v1/webhooks/');
    const refuse = async (token: string, statuses: number[], zombie = 'mine') => {
      const query = path.endsWith('/entry') ? '?key=note' : '';
      const { status, where } = await send(method, path, {
        token,
        query,
        params: { zombie },
        body: reads ? undefined : body,
      });
      expect(statuses, where).toContain(status);
    };
    const forbidden = isWebhook ? [401, 403] : [403];
    for (const token of ['', 'wrong', forged, revoked]) await refuse(token, [401]);
    // A reader signs in to the console too, and stays a reader there.
    const isForReaders = reads || path.startsWith('/v1/console/');
    if (!isForReaders || !security.some(({ bearer }) => bearer?.includes('read'))) {
      await refuse(read, forbidden);
      if (!/\/(approve|deny)$/.test(path)) await refuse(approver, forbidden);
    }
    await refuse(trigger, forbidden, 'other');
    if (!isWebhook && path !== MESSAGES) await refuse(trigger, forbidden);
  }
  const accepted = async (name: string) => (await receipts(zr, name)).filter(({ outcome }) => outcome === 'accepted');
  expect([(await accepted('mine')).length, (await accepted('other')).length]).toEqual([1, 0]);

  const inThread = await succeed('POST', MESSAGES, { body: { ...body, thread: 'talk' } });
  Object.assign(params, { thread: inThread.thread_id, message: inThread.message_id });
  await ended(zr, inThread.run_id);

  // Nothing is set aside here, and no call waits. The tests of faults and of approvals read one that does.
  const readable = operations.filter(
    ({ method, path }) => ['GET', 'HEAD'].includes(method) && !/^\/v1\/(set-aside|approvals)\/\{id\}$/.test(path),
  );
  for (const { method, path, security } of readable) {
    // It never ends. The console's tests read it.
    if (path.endsWith('/feed')) continue;
    const token = security.some(({ bearer }) => bearer?.includes('read')) ? read : undefined;
    await succeed(method, path, { token, query: path.endsWith('/entry') ? '?key=note' : '' });
  }
  const headers = { accept: 'text/event-stream' };
  const stream = await (await zr.http(`/v1/runs/${params.run}/events`, { headers })).text();
  const { content } = document.paths['/v1/runs/{run}/events'].get.responses[200];
  expect(stream).toContain('run_ended');
  for (const [line, data] of stream.matchAll(/^data: (.*)/gm))
    check(content[headers.accept]['x-event-data'], JSON.parse(data!), line);

  await succeed('POST', '/v1/zombies/{zombie}/stop');
  params.run = (await succeed('POST', '/v1/webhooks/{zombie}', { token: trigger, body })).run_id;
  await succeed('POST', '/v1/runs/{run}/messages', { body });

  // The zombie is stopped, so this stream would stay open.
  const following = await zr.http(`/v1/runs/${params.run}/events`, {
    headers: { ...headers, authorization: `Bearer ${read}` },
  });
  expect(following.status).toBe(200);
  await succeed('DELETE', '/v1/tokens/{token}');
  await expect(following.text()).rejects.toThrow('terminated');

  await succeed('POST', '/v1/runs/{run}/cancel');
  await succeed('POST', '/v1/zombies/{zombie}/resume');
  await succeed('DELETE', '/v1/zombies/{zombie}/memory/entry', { query: '?key=note' });
  await succeed('POST', '/v1/zombies/{zombie}/kill');
  await succeed('DELETE', '/v1/zombies/{zombie}');
  await succeed('DELETE', '/v1/credentials/{name}');
});
