import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureProgram, startNats, tornStreams } from '@zombie/embedded';
import { Bus } from '@zombie/messaging';
import { threadAt, Threads } from '@zombie/threads';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { findDamage, rebuildStore } from './rebuild';
import { ARRIVALS, BLOBS, EVENTS, RawStore } from './store';
import { Watermarks } from './watermarks';

const TOKENS = 'KV_zombie_tokens';
const WORK = 'ZOMBIE_WORK';
const program = await ensureProgram('nats-server', process.env, () => {});
const root = mkdtempSync(join(tmpdir(), 'zombie-damage-'));
afterAll(() => rmSync(root, { recursive: true }));

async function open(home: string, isThorough = false) {
  const nats = await startNats({ program, storeDir: join(home, 'nats'), isThorough, appendOnly: [EVENTS, ARRIVALS] });
  const marks = new Watermarks(join(home, 'marks'));
  const bus = await Bus.connect(nats.url, { tap: (connection) => marks.tap(connection) });
  const store = await RawStore.open(bus);
  const damaged = [...new Set([...nats.cut, ...(await findDamage(bus, store, marks))])];
  const refresh = () => marks.refresh(() => store.streams());
  const close = async () => {
    await Promise.all([store[Symbol.asyncDispose](), bus.close(), marks.close()]);
    await nats.stop();
  };
  const count = async (name: string) => (await store.info(name)).state.messages;
  return { bus, store, marks, damaged, cut: nats.cut, refresh, count, close };
}

async function reopen(home: string, isThorough = false) {
  const opened = await open(home, isThorough);
  onTestFinished(opened.close);
  return opened;
}

/** A copy of the files of a server that is running is what a kill leaves. */
function copyOf(home: string) {
  const copy = mkdtempSync(join(root, 'copy-'));
  cpSync(home, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

const folderOf = (home: string, stream: string) => join(home, 'nats/jetstream/ZOMBIE/streams', stream);
function blockOf(home: string, stream: string, index = -1) {
  const names = readdirSync(join(folderOf(home, stream), 'msgs')).filter((name) => name.endsWith('.blk'));
  return join(folderOf(home, stream), 'msgs', names.sort((a, b) => parseInt(a) - parseInt(b)).at(index)!);
}
const halve = (path: string) => truncateSync(path, statSync(path).size >> 1);
function flip(path: string, at = (statSync(path).size >> 1) + 101) {
  const bytes = readFileSync(path);
  bytes[at]! ^= 0xff;
  writeFileSync(path, bytes);
}

const homes = { killed: '', stopped: join(root, 'stopped') };
beforeAll(async () => {
  const { bus, refresh, close } = await open(homes.stopped);
  const tokens = await bus.bucket('tokens', z.string());
  const [memory, tries] = [await bus.bucket('memory', z.string()), await bus.bucket('tries', z.string(), 200)];
  for (let number = 0; number < 10; number++) {
    const text = 'x'.repeat(1000);
    await Promise.all([memory.put(`k${number}`, text), tries.put('k', text), tokens.put(`k${number % 3}`, text)]);
    for (const stream of ['events', 'work'] as const) await bus.streams.add(stream, `run${number}`, text);
  }
  await bus.triggerQueues.ensure('gone');
  await refresh();
  // What follows is newer than the counts.
  await bus.bucketStream('memory', z.string()).drop('>');
  await bus.triggerQueues.remove('gone');
  await (await (await bus.consumer('work')).next())!.ackAck();
  await tokens.put('k0', 'revoked');
  homes.killed = copyOf(homes.stopped);
  await close();
});

describe.each(['killed', 'stopped'] as const)('a store that was %s', (how) => {
  test('and is whole raises no alarm, whatever was removed or has expired', async () => {
    const { damaged, count } = await reopen(copyOf(homes[how]), true);
    expect([damaged, await count(EVENTS), await count(WORK), await count('KV_zombie_memory')]).toEqual([[], 10, 9, 0]);
  });

  test.each([
    ['cut short', (home: string, stream: string) => halve(blockOf(home, stream))],
    ['with a flipped byte', (home: string, stream: string) => flip(blockOf(home, stream), 500)],
    ['with no block', (home: string, stream: string) => rmSync(blockOf(home, stream))],
    ['with no folder', (home: string, stream: string) => rmSync(folderOf(home, stream), { recursive: true })],
  ])('names each stream that is %s', async (_, damage) => {
    const [home, streams] = [copyOf(homes[how]), [TOKENS, EVENTS, WORK]];
    for (const stream of streams) damage(home, stream);
    expect((await reopen(home)).damaged.sort()).toEqual(streams);
  });

  test('sees that the very last write is gone', async () => {
    const home = copyOf(homes[how]);
    truncateSync(blockOf(home, TOKENS), statSync(blockOf(home, TOKENS)).size - 1);
    expect((await reopen(home)).damaged).toEqual([TOKENS]);
  });
});

test('a write that a power cut tore before it was acknowledged is no loss', async () => {
  const home = copyOf(homes.killed);
  for (const block of [TOKENS, EVENTS, WORK].map((stream) => blockOf(home, stream))) {
    appendFileSync(block, readFileSync(block).subarray(0, 40));
  }
  const { damaged, count } = await reopen(home);
  expect([damaged, await count(EVENTS)]).toEqual([[], 10]);
});

test('damaged settings of a stream or a consumer cost no message', async () => {
  const home = copyOf(homes.stopped);
  for (const stream of [TOKENS, EVENTS]) flip(join(folderOf(home, stream), 'meta.inf'), 30);
  writeFileSync(join(folderOf(home, WORK), 'obs/workers/o.dat'), 'xx');
  const { damaged, count, bus } = await reopen(home);
  expect([damaged, await count(EVENTS), await count(TOKENS)]).toEqual([[], 10, 3]);
  expect((await (await bus.consumer('work')).info()).num_pending).toBe(9);
});

test('a thorough start finds a byte that changed by itself, and a log loses only that record', async () => {
  const home = copyOf(homes.stopped);
  flip(blockOf(home, EVENTS));
  utimesSync(blockOf(home, EVENTS), 0, 0);
  const { damaged, count } = await reopen(home, true);
  expect([damaged, await count(EVENTS)]).toEqual([[EVENTS], 9]);
});

test('a mended queue delivers what comes next, and the next start finds nothing', async () => {
  const home = copyOf(homes.killed);
  rmSync(blockOf(home, WORK));
  const { bus, store, marks, damaged, close } = await open(home);
  await rebuildStore(bus, store, marks, damaged, () => {});
  await bus.streams.add('work', 'next', 1);
  expect((await (await bus.consumer('work')).next())?.subject).toBe('zombie.work.next');
  await close();
  expect((await reopen(home)).damaged).toEqual([]);
});

test('a thread whose work was lost is taken up again', async () => {
  const home = mkdtempSync(join(root, 'thread-'));
  const before = await open(home);
  const place = { kind: 'steer', name: 'plans' } as const;
  const threads = await Threads.open(before.bus);
  const thread = await threads.begin({ ...threadAt('coder', place), place, title: 'Plans', url: null, repo: null });
  await threads.add(thread, 'first', { kind: 'message', place, actor: 'ana', text: 'Hello.' });
  await before.close();
  rmSync(blockOf(home, 'ZOMBIE_THREAD_WORK'));

  const { bus, store, marks, damaged } = await reopen(home);
  expect(damaged).toEqual(['ZOMBIE_THREAD_WORK']);
  await rebuildStore(bus, store, marks, damaged, () => {});
  expect((await (await bus.consumer('thread_work')).next())?.subject).toBe(
    `zombie.thread_work.coder.${thread.id}.take`,
  );
});

describe('a store of several blocks', () => {
  const home = join(root, 'large');
  const blob = randomBytes(20 * 2 ** 20);
  beforeAll(async () => {
    const { bus, refresh, close } = await open(home);
    for (let count = 0; count < 60; count++)
      await bus.streams.add('events', 'run', randomBytes(160_000).toString('hex'));
    await bus.blobs.put(blob);
    await refresh();
    await close();
  });

  test('that is whole is not read at the start', async () => {
    // NATS writes a new index after it has read the blocks.
    const indexes = () => [EVENTS, BLOBS].map((name) => statSync(join(folderOf(home, name), 'msgs/index.db')).mtimeMs);
    const before = indexes();
    for (const isThorough of [true, false, true]) {
      const { damaged, close } = await open(home, isThorough);
      const during = indexes();
      await close();
      expect([damaged, during]).toEqual([[], before]);
    }
  });

  test('is torn only where a block, even an early one, ends in the middle of a record', () => {
    const copy = copyOf(home);
    expect([copy, homes.killed].flatMap((each) => tornStreams(join(each, 'nats')))).toEqual([]);
    halve(blockOf(copy, BLOBS, 0));
    expect(tornStreams(join(copy, 'nats'))).toEqual([BLOBS]);
  });

  test('loses only the compressed block that is damaged, where NATS alone deletes the stream', async () => {
    const copy = copyOf(home);
    flip(blockOf(copy, EVENTS, 1));
    const { damaged, cut, count } = await reopen(copy);
    expect([damaged, cut, await count(EVENTS)]).toEqual([[EVENTS], [EVENTS], 60 - 26]);
    expect(readdirSync(join(copy, 'nats/damaged'))).toEqual([expect.stringMatching(/^ZOMBIE_EVENTS\..*2\.blk$/)]);
    expect(existsSync(join(copy, 'nats/trial'))).toBe(false);
  });

  test('takes a blob anew that has lost its middle', async () => {
    const copy = copyOf(home);
    rmSync(folderOf(copy, EVENTS), { recursive: true });
    rmSync(blockOf(copy, BLOBS, 1));
    const { bus, store, marks, damaged } = await reopen(copy);
    expect(damaged.sort()).toEqual([BLOBS, EVENTS]);
    await rebuildStore(bus, store, marks, damaged, () => {});
    expect(blob.equals(await bus.blobs.get(await bus.blobs.put(blob)))).toBe(true);
    expect((await store.info(EVENTS)).state).toMatchObject({ messages: 0, last_seq: 60 });
  });
});
