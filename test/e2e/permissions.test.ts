import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { SERVICES, WORKERS } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { call, inOrder, say } from '@zombie/scripted-model';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { question, toGateway } from '../support/agents';
import { startCluster, type Cluster, type Login } from '../support/cluster';
import { Installation } from '../support/installation';
import { eventually } from '../support/processes';
import { createProfile, createRepo, scratch } from '../support/repo';
import { outcomes, shell, write } from '../support/scripts';
import { createBundle, endedRuns, install, statusOf } from '../support/zombies';

// A cluster takes seconds to start, so the tests that only probe a login share one, with its streams and one log entry.
let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
  const bus = await Bus.connect(cluster.envFor('admin').NATS_URL);
  await bus.streams.add('events', 'run_first', []);
  await bus.close();
});
afterAll(() => cluster.stop());

const SECRET = 'a secret that only the vault has';
const VAULT = 'KV_zombie_vault';

async function login(name: Login, to = cluster) {
  const client = await to.connect(name);
  onTestFinished(() => client.close());
  return client;
}

const streamsOf = async (admin: NatsConnection) => (await jetstreamManager(admin)).streams.list().next();
const replicasOf = async (admin: NatsConnection) =>
  new Set((await streamsOf(admin)).map(({ config }) => config.num_replicas));

async function expectDenied(client: NatsConnection, publish: string[], subscribe: string[]) {
  for (const subject of publish) {
    await expect(client.request(subject, '{}'), subject).rejects.toThrow(/Permissions Violation for Publish/);
  }
  for (const subject of subscribe) {
    const refusal = await new Promise((callback) => client.subscribe(subject, { callback }));
    expect(String(refusal), subject).toMatch(/Permissions Violation for Subscription/);
  }
}

test('services wait for ingress, work with their own logins, and are backed up and restored', async () => {
  const [first, second] = [await startCluster(), await startCluster()];
  onTestFinished(async () => void (await Promise.all([first.stop(), second.stop()])));
  const zr = new Installation();
  const model = await zr.model((turn) =>
    turn.opening.includes('Do the work')
      ? inOrder(write('work.txt', 'done\n'), shell('seq 200000'), say('Done.'))(turn)
      : turn.step === 0 && turn.tools.length > 0
        ? call('memory_store', { key: 'lesson', content: 'Rest.', category: 'core' })
        : say('Done.'),
  );
  const start = (name: Login) => zr.start(['serve', name, '--http-port', '0'], { env: first.envFor(name) });
  const workers = WORKERS.map(start);
  await workers[1]!.shows('this NATS user may not create it');
  const services = [...workers, start('ingress')];
  for (const service of services) await service.shows('is ready');
  const refusalsSoFar = first.logs.map((log) => log.length);
  await zr.http('/v1/credentials/hook', { method: 'PUT', body: JSON.stringify({ fields: { token: SECRET } }) });
  const triggers = [{ type: 'api' }, { type: 'cron', schedule: '0 0 29 2 *' }];
  await install(zr, createBundle('keeper', { tools: ['memory_store'], triggers }));
  const { record } = await zr.run(createRepo());
  expect(outcomes(record)).toEqual(['lint PASS', 'test PASS', 'build PASS']);
  expect(record.status).toBe('COMPLETED');
  expect(model.exchanges[2]?.turn.results[0]?.text).toContain('200000');
  expect(await (await zr.http(`/v1/runs/${record.id}/diff`)).text()).toContain('+done');
  expect(await zr.json(['cap', '--daily', '100'])).toMatchObject({ daily: { spent_dollars: record.cost_dollars } });
  const command = `${toGateway('pi', question('pi', 'Hello', { max_tokens: 100 }))} > reply.txt`;
  const profile = createProfile(`agent: ${JSON.stringify({ name: 'curl', api: 'messages', command })}`);
  expect((await zr.run(createRepo(), ['--profile', profile])).record.status).toBe('COMPLETED');
  expect((await statusOf(zr, 'keeper')).name).toBe('keeper');
  for (const path of ['budgets', 'spend', 'zombies/keeper/memory'])
    expect((await zr.http(`/v1/${path}`)).status).toBe(200);
  expect(await (await zr.http('/v1/services')).json()).toEqual({ missing: [] });
  const admin = await login('admin', first);
  expect(await replicasOf(admin)).toEqual(new Set([3]));
  const { consumers } = await jetstreamManager(admin);
  for (const stream of ['ZOMBIE_WORK', 'ZOMBIE_ARRIVALS', 'ZOMBIE_TRIGGER_keeper']) {
    expect((await consumers.info(stream, 'workers')).cluster?.replicas, stream).toHaveLength(2);
  }
  const backup = join(scratch(), 'backup');
  expect(await zr.cli(['backup', backup])).toMatchObject({ code: 0 });
  const { NATS_URL } = second.envFor('admin');
  const restored = await new Installation().json(['restore', backup], {
    env: { ...first.envFor('admin'), NATS_URL },
  });
  expect(restored).toMatchObject({ runs: 2, missing_keys: [] });
  expect(await replicasOf(await login('admin', second))).toEqual(new Set([3]));
  await second.stop();

  const ack = await (await login('publisher', first)).request('zombie.trigger.keeper', '{"note":"Remember this"}');
  expect(ack.json()).toMatchObject({ stream: 'ZOMBIE_TRIGGER_keeper' });
  expect((await endedRuns(zr, 'keeper'))[0]?.status).toBe('COMPLETED');
  expect(await zr.cli(['steer', 'keeper', 'Hello', '--thread', 'plans'])).toMatchObject({ code: 0 });

  const since = first.logs.map((log, node) => log.slice(refusalsSoFar[node])).join('');
  expect(since.match(/.*Violation.*/g)).toBeNull();
});

test('a gate-runner reaches neither the vault, nor a log, nor the work of others', async () => {
  await expectDenied(
    await login('gate-runner'),
    [
      ...['DIRECT.GET', 'STREAM.MSG.GET', 'STREAM.INFO', 'STREAM.SNAPSHOT', 'STREAM.UPDATE', 'CONSUMER.CREATE'].map(
        (api) => `$JS.API.${api}.${VAULT}`,
      ),
      `$JS.API.DIRECT.GET.${VAULT}.$KV.zombie_vault.hook`,
      `$JS.API.CONSUMER.DURABLE.CREATE.${VAULT}.mine`,
      // Either could name the vault as a source.
      ...['CREATE.COPY', 'CREATE.ZOMBIE_RESULTS', 'UPDATE.ZOMBIE_RESULTS'].map((api) => `$JS.API.STREAM.${api}`),
      ...['PURGE', 'DELETE', 'MSG.DELETE'].map((api) => `$JS.API.STREAM.${api}.ZOMBIE_EVENTS`),
      ...['zombie.events.run_x', 'zombie.work.run_x.1', 'zombie.jobs.run_x.1', 'zombie.trigger.keeper'],
      ...['$KV.zombie_vault.hook', 'zombie.rpc.ledger.settle', '_INBOX.agent-executor.x'],
      ...['$JS.API.CONSUMER.MSG.NEXT.ZOMBIE_WORK.workers', '$JS.ACK.ZOMBIE_WORK.workers.1.1.1.1.0'],
    ],
    ['>', '_INBOX.>', '_INBOX.ingress.>', '_R_.>', '$KV.>', '$JS.API.>', 'zombie.rpc.executor.git-login'],
  );
});

test("the answer to a gate-runner's request goes nowhere that it could not publish to", async () => {
  const [gateRunner, admin] = [await login('gate-runner'), await login('admin')];
  const heard: string[] = [];
  for (const subject of ['zombie.events.>', '$KV.>', '_INBOX.ingress.>']) {
    admin.subscribe(subject, { callback: (_, message) => void heard.push(message.subject) });
  }
  await admin.flush();
  const ask = ['$JS.API.STREAM.MSG.GET.ZOMBIE_EVENTS', '{"seq":1}'] as const;
  const send = async (client: NatsConnection, last: string) => {
    await eventually(async () => expect((await client.request(...ask)).json()).toHaveProperty('message'));
    for (const reply of [`zombie.events.${last}`, `_INBOX.ingress.${last}`]) client.publish(...ask, { reply });
    await client.request(...ask);
  };
  await send(gateRunner, 'from-gates');
  // The same from inside the account does arrive, which shows that this test can see it.
  await send(admin, 'from-admin');
  await eventually(() => expect(heard.toSorted()).toEqual(['_INBOX.ingress.from-admin', 'zombie.events.from-admin']));
});

test('a publisher only publishes triggers, and only the holders of its key read the vault', async () => {
  const read = [`$JS.API.STREAM.MSG.GET.${VAULT}`, `$JS.API.CONSUMER.CREATE.${VAULT}`, '$JS.API.STREAM.CREATE.COPY'];
  const write = ['zombie.events.run_x', 'zombie.rpc.executor.git-login'];
  await expectDenied(await login('publisher'), [...read, ...write, '$JS.API.INFO'], ['zombie.trigger.>', '>']);
  for (const name of ['scheduler', 'budget-ledger', 'memory'] as const) {
    await expectDenied(await login(name), read, ['_INBOX.>', '$KV.>', 'zombie.rpc.executor.*']);
  }
  expect(SERVICES.filter((name) => cluster.envFor(name).ZOMBIE_VAULT_KEY)).toEqual(['agent-executor', 'ingress']);
});

test('the scheduler can have a message that it sets aside told of, and sends no other notification', async () => {
  const scheduler = await login('scheduler');
  expect((await scheduler.request('zombie.notifications._.0', '{}', { timeout: 30_000 })).json()).toMatchObject({
    stream: 'ZOMBIE_NOTIFICATIONS',
  });
  await expectDenied(scheduler, ['zombie.notifications.keeper.msg_0'], []);
});

test('a client needs the CA, a name that the certificate has, and a login', async () => {
  const zr = new Installation();
  const { NATS_URL } = cluster.envFor('memory');
  const attempts = [
    [NATS_URL.split('?')[0], /certificate/],
    [NATS_URL.replaceAll('127.0.0.1', 'localhost'), /does not match certificate/],
    [NATS_URL.replace('memory:', 'admin:'), /Authorization Violation/],
  ] as const;
  await Promise.all(
    attempts.map(async ([url, why]) =>
      expect((await zr.cli(['serve', 'memory'], { env: { NATS_URL: url } })).stderr).toMatch(why),
    ),
  );
  await expect(connect({ servers: cluster.servers[1], tls: null })).rejects.toThrow(/tls/i);
});
