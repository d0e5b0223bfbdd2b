import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, statfsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { jetstream } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { say } from '@zombie/scripted-model';
import { expect, onTestFinished, test } from 'vitest';
import { ensureGrpcurl } from '../support/grpcurl';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { scratch } from '../support/repo';
import { addHookSecret, deliver, fromGithub } from '../support/webhooks';
import { createBundle, ended, endedRuns, install, post, statusOf, steer } from '../support/zombies';

const MIB = 1024 * 1024;
const connectionOf = (zr: Installation) => JSON.parse(readFileSync(join(zr.home, 'connection.json'), 'utf8'));

/** A tmpfs in namespaces of its own, which needs no root. It is reached through the process that keeps it. */
async function smallDisk() {
  const dir = scratch();
  const script = 'mount -t tmpfs -o size=48m small "$0" && echo mounted && read _';
  const keeper = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, dir], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void keeper.kill());
  expect(String(await Promise.race([once(keeper.stdout, 'data'), once(keeper, 'exit')]))).toContain('mounted');
  const path = `/proc/${keeper.pid}/root${dir}`;
  const filler = join(path, 'filler');
  return {
    path,
    // The server writes meanwhile, so what is free is never known exactly.
    leave(bytes: number) {
      const { bavail, bsize } = statfsSync(path);
      appendFileSync(filler, Buffer.alloc(bavail * bsize - bytes));
    },
    fill() {
      const { blocks, bsize } = statfsSync(path);
      expect(() => appendFileSync(filler, Buffer.alloc(blocks * bsize))).toThrow('ENOSPC');
    },
    clear: () => rmSync(filler),
  };
}

async function publish(url: string, subject: string, body: string) {
  const { host, username, password } = new URL(url);
  const client = await connect({ servers: host, user: username, pass: password, reconnect: false });
  await jetstream(client)
    .publish(subject, body)
    .finally(() => client.close());
}

test('a full disk refuses every way in, loses nothing, and all goes on once there is room', async () => {
  const disk = await smallDisk();
  const zr = new Installation();
  symlinkSync(disk.path, zr.home);
  const gates = { Early: latch(), Late: latch() };
  const model = await zr.model(async ({ opening }) => {
    await gates[/Early|Late/.exec(opening)?.[0] as 'Early']?.opened;
    return say('Done.');
  });
  await zr.serve();
  await addHookSecret(zr);
  const hook = { type: 'webhook', source: 'github', signature: { secret_ref: 'hook' } };
  await install(zr, createBundle('medic', { triggers: [hook, { type: 'api' }], concurrency: 2 }));
  const [early, late] = [await steer(zr, 'medic', 'Early'), await steer(zr, 'medic', 'Late')];
  await eventually(() => expect(model.exchanges).toHaveLength(2));

  disk.leave(8 * MIB);
  await eventually(async () => expect(await (await zr.http('/v1/disk')).text()).toContain('is full'));
  const refusal = { status: 507, detail: expect.stringMatching(/disk .* is full.* Free some space/) };
  for (const path of ['/v1/zombies/medic/messages', '/v1/runs', `/v1/runs/${early}/resume`, `/v1/runs/${early}/fork`]) {
    expect(await (await post(zr, path, { message: 'More' })).json(), path).toMatchObject(refusal);
  }
  expect(await deliver(zr, 'medic', fromGithub('issues', { action: 'opened' }))).toMatchObject(refusal);
  const { grpc_address, token, nats_url } = connectionOf(zr);
  const call = ['-plaintext', '-H', `authorization: Bearer ${token}`, '-d', '{"zombie":"medic","message":"More"}'];
  await expect(
    promisify(execFile)(await ensureGrpcurl(), [...call, grpc_address, 'zombie.v1.Ingress/Trigger']),
  ).rejects.toThrow(/Unavailable\s+Message: The disk/);
  await publish(nats_url, 'zombie.trigger.medic', '{"waits":true}');
  expect(await zr.cli(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringMatching(/problem +disk +The disk/) });
  gates.Early.open();
  expect(await ended(zr, early)).toMatchObject({ status: 'COMPLETED' });

  // Someone else takes the reserve too, with a paid reply on its way.
  disk.fill();
  gates.Late.open();
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect(await (await post(zr, '/v1/zombies/medic/messages', { message: 'More' })).json()).toMatchObject(refusal);
  disk.clear();

  expect(await ended(zr, late)).toMatchObject({ status: 'COMPLETED', estimated_dollars: 0 });
  expect((await endedRuns(zr, 'medic', 3)).map(({ status }) => status)).toEqual(Array(3).fill('COMPLETED'));
  expect(model.exchanges).toHaveLength(3);
});

test('services that run apart each drain on SIGTERM, and a malformed message is set aside where all can see it', async () => {
  const zr = new Installation();
  const nats = await zr.externalNats();
  const reply = latch();
  const model = await zr.model(async () => (await reply.opened, say('Done.')));
  const names = ['ingress', 'agent-executor', 'scheduler', 'gate-runner', 'budget-ledger', 'memory'];
  const [ingress, executor, ...others] = await Promise.all(names.map((name) => zr.serve(['serve', name])));
  await install(zr, createBundle('medic'));

  await publish(nats.url, 'zombie.signals.medic', '{"json":{"kind":"unheard-of"}}');
  const { id } = await eventually(async () => {
    const { items } = (await (await zr.http('/v1/set-aside')).json()) as { items: { id: string }[] };
    expect(items).toMatchObject([{ queue: 'signals', cause: 'malformed', zombie: 'medic' }]);
    return items[0]!;
  });
  const [shown, doctor] = await Promise.all([zr.cli(['set-aside', 'show', id]), zr.cli(['doctor'])]);
  expect(shown.stdout).toContain('{"json":{"kind":"unheard-of"}}');
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/problem +messages +1 set aside/) });
  expect((await statusOf(zr, 'medic')).warnings).toEqual([expect.stringContaining(`set-aside show ${id}`)]);
  expect(await (await zr.http('/metrics')).text()).toContain('zombie_set_aside_messages{queue="signals"} 1');
  expect((await zr.cli(['set-aside', 'retry', id])).code).toBe(0);
  const again = await eventually(async () => /^[0-9a-f]{12}/m.exec((await zr.cli(['set-aside', 'list'])).stdout)![0]);
  expect(again).not.toBe(id);
  expect((await zr.http(`/v1/set-aside/${again}`, { method: 'DELETE' })).status).toBe(200);
  expect((await statusOf(zr, 'medic')).warnings).toEqual([]);

  const run = await steer(zr, 'medic', 'Work');
  await eventually(() => expect(model.exchanges).toHaveLength(1));
  const draining = executor!.kill('SIGTERM');
  await executor!.shows('Stopping');
  reply.open();
  expect((await draining).code).toBe(0);
  const next = await zr.serve(['serve', 'agent-executor']);
  expect(await ended(zr, run)).toMatchObject({ status: 'COMPLETED', estimated_dollars: 0 });
  expect(model.exchanges).toHaveLength(1);

  // A request that ingress has begun to read is answered.
  const { api_url, token } = connectionOf(zr);
  const rest = latch();
  const body = ReadableStream.from(
    (async function* () {
      yield Buffer.from('{"message":');
      await rest.opened;
      yield Buffer.from('"Last"}');
    })(),
  );
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const slow = fetch(`${api_url}/v1/zombies/medic/messages`, { method: 'POST', headers, body, duplex: 'half' });
  await statusOf(zr, 'medic');
  const stopped = [ingress!, next, ...others].map((server) => server.kill('SIGTERM'));
  await ingress!.shows('Stopping');
  await eventually(async () => expect((await fetch(`${api_url}/readyz`)).status).toBe(503));
  rest.open();
  expect((await slow).status).toBe(202);
  expect((await Promise.all(stopped)).map(({ code }) => code)).toEqual(Array(6).fill(0));
});
