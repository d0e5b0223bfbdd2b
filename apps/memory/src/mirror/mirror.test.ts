import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ensureProgram, startNats } from '@zombie/embedded';
import { openRun, sha256 } from '@zombie/kurrent';
import { Bus } from '@zombie/messaging';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { KurrentDouble } from '../../../../test/support/kurrent';
import { eventually } from '../../../../test/support/processes';
import { scratch } from '../../../../test/support/repo';
import { Mirror } from './mirror';

const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;

/** An installation's log, and mirrors of it. */
async function installation(double: KurrentDouble) {
  const program = await ensureProgram('nats-server', process.env, () => undefined);
  const nats = await startNats({ program, storeDir: join(scratch(), 'nats') });
  const bus = await Bus.connect(nats.url);
  onTestFinished(() => bus.close().then(() => nats.stop()));
  const logs = new Map<string, { position: number; events: object[] }>();
  const lines: string[] = [];
  return {
    bus,
    logs,
    lines,
    async commit(this: void, run: string, ...contents: unknown[]) {
      const log = logs.get(run) ?? { position: 0, events: [] };
      const events = contents.map((data, index) => {
        const seq = log.events.length + index + 1;
        return { seq, traceparent, type: 'tested', data, hash: sha256(JSON.stringify([run, seq, data])) };
      });
      const headers = { 'Zombie-Head': events.at(-1)!.hash };
      const position = (await bus.streams.addAfter('events', run, log.position, events, headers))!;
      logs.set(run, { position, events: [...log.events, ...events] });
    },
    async mirror(this: void, timeoutMs?: number) {
      const mirror = await Mirror.start(bus, pino({}, { write: (line) => lines.push(line) }), double.url, timeoutMs);
      onTestFinished(async () => void (await mirror.close(0)));
      return mirror;
    },
    copied: (runs = [...logs.keys()]) =>
      eventually(() => {
        const stored = runs.map((run) => double.records(`zombie_run-${run}`).map(({ data }) => data.toString()));
        expect(stored).toEqual(runs.map((run) => logs.get(run)!.events.map((event) => JSON.stringify(event))));
      }),
  };
}

const settled = (mirror: Mirror) => eventually(async () => expect((await mirror.lag()).commits).toBe(0));

test('history is copied in batches, blobs first and once, and again to a server that lost it', async () => {
  const double = await KurrentDouble.start();
  const { bus, commit, mirror, copied, logs } = await installation(double);
  const base = await bus.blobs.put(Buffer.concat([Buffer.from('{}\n'), randomBytes(1_200_000)]));
  const pack = await bus.blobs.put(Buffer.from(`${JSON.stringify({ previous: base })}\nchanges`));
  const runs = Array.from({ length: 20 }, (_, index) => `run${index}`);
  for (let step = 0; step < 10; step++) await Promise.all(runs.map((run) => commit(run, { z: step, pack }, step)));
  await commit('large', 'small', 'x'.repeat(2_000_000));

  const running = await mirror();
  await settled(running);
  await copied(runs);
  expect(double.appends).toBeLessThan(40);
  const lastOf = (text: string) => double.all.findLastIndex(({ stream }) => stream.includes(text));
  const firstEvent = double.all.findIndex(({ stream }) => stream.startsWith('zombie_run-run'));
  expect(Math.max(lastOf(base.blob), lastOf(pack.blob))).toBeLessThan(firstEvent);
  expect(double.records(`zombie_blob-${base.blob}`)).toHaveLength(4);

  for (const kept of [100, 0]) {
    const before = double.all.length;
    double.restore(kept);
    await commit('run0', `after ${kept}`);
    await eventually(() => expect(double.all.length).toBeGreaterThan(before - 3));
    await copied(runs);
    await settled(running);
  }
  await using log = await openRun(double.url, 'large');
  expect(sha256(JSON.stringify(log.events))).toBe(sha256(JSON.stringify(logs.get('large')!.events)));
  expect(sha256(await buffer(await log.blobs.open(base)))).toBe(base.blob);
});

test('two mirrors, lost answers and a stop midway leave no gap and no duplicate', async () => {
  const double = await KurrentDouble.start();
  const { commit, mirror, copied } = await installation(double);
  const faults = ['lose', undefined, undefined, 'refuse', undefined, undefined, undefined, 'lose'] as const;
  let count = 0;
  double.fault = () => faults[count++];
  const [one, two] = [await mirror(), await mirror()];
  for (let step = 0; count < faults.length + 5; step++) {
    await commit(`run${step % 3}`, step);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  await one.close(0);
  await commit('run0', 'last');
  expect(await two.close(60_000)).toBeUndefined();
  await copied();
});

test('a run that cannot be copied is named and left alone, and the others go on', async () => {
  const double = await KurrentDouble.start();
  const [other, own] = [await installation(double), await installation(double)];
  await other.commit('taken', 'theirs');
  expect(await (await other.mirror()).close(60_000)).toBeUndefined();
  double.tombstones.add('zombie_run-deleted');
  const late = Buffer.from('late');
  await own.commit('taken', 'ours', 'more');
  await own.commit('deleted', 1);
  await own.commit('lacking', { output: { blob: sha256(late), bytes: 4 } });
  await own.commit('fine', 1);

  const first = await own.mirror();
  await settled(first);
  await own.copied(['fine']);
  await other.copied();
  expect((await first.lag()).held.toSorted()).toEqual(['deleted', 'lacking', 'taken']);
  expect(own.lines.join()).toContain('zombie_run-taken holds records that this installation does not have');
  expect(await first.close(60_000)).toContain('cannot be copied');

  await own.bus.blobs.put(late);
  await own.mirror();
  await own.copied(['lacking']);
});

test('a server that hangs is reported, delays no stop, and is caught up with', async () => {
  const double = await KurrentDouble.start();
  const { commit, mirror, copied } = await installation(double);
  double.hangs = true;
  await commit('run', 1);
  const impatient = await mirror(500);
  await eventually(async () =>
    expect(await impatient.lag()).toMatchObject({ commits: 1, problem: expect.stringContaining('did not answer') }),
  );
  await impatient.close(0);

  const [leaving, staying] = [await mirror(3_600_000), await mirror()];
  expect(await leaving.close(200)).toContain('not all in KurrentDB yet');
  double.down();
  double.hangs = false;
  await double.up();
  await settled(staying);
  await copied();
});
