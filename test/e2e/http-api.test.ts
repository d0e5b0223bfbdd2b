import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo } from '../support/repo';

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

  const refusals = [
    [await post('{'), 400, /JSON/],
    [await post({ source }), 400, /either "spec" or "check"/],
    [await post({ check: true, source, budget: 1 }), 400, /budget/],
    [await post({ spec: 'Work', source }), 400, /no model key/],
    [await zombie.http('/v1/runs/nonsense'), 400, /run id/],
    [await zombie.http(`/v1/runs/run_${'0'.repeat(20)}`), 404, /no run/],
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
