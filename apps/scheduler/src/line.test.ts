import type { EventStore } from '@zombie/event-store';
import type { Stored } from '@zombie/messaging';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineOf } from './line';

const events = { head: (run: string) => Promise.resolve({ run }) } as unknown as EventStore;

/** Arrivals, true where they are the zombie's. `growth` says how many more are stored before each read, in any order. */
function arrivals(ours: boolean[], atFirst = ours.length, growth: number[] = []) {
  const stream = {
    stored: atFirst,
    reads: 0,
    async after(_name: string, _key: string, position: number) {
      const read = stream.reads++;
      for (let turns = growth[read + 1] ?? 0; turns >= 0; turns--) await Promise.resolve();
      stream.stored += growth[read] ?? 0;
      const at = ours.slice(0, stream.stored).indexOf(true, position);
      return at < 0
        ? undefined
        : ({ position: at + 1, read: () => Promise.resolve({ run: `run-${at + 1}`, origin: {} }) } as Stored);
    },
  };
  return stream;
}

test('a line is read in order, with none left out or twice, while it grows', async () => {
  const owners = fc.array(fc.oneof({ arbitrary: fc.constant(true), weight: 3 }, fc.constant(false)), { size: 'large' });
  const growth = fc.array(fc.nat(3), { size: 'medium' });
  await fc.assert(
    fc.asyncProperty(owners, fc.nat(10), fc.nat(60), growth, async (ours, start, atFirst, growth) => {
      const read: number[] = [];
      for await (const { position, head } of lineOf(arrivals(ours, atFirst, growth), events, 'coder', start)) {
        expect(head).toEqual({ run: `run-${position}` });
        read.push(position);
      }
      const line = ours.flatMap((isOurs, at) => (isOurs && at >= start ? at + 1 : []));
      expect(read).toEqual(line.slice(0, read.length));
      expect(read.length).toBeGreaterThanOrEqual(line.filter((position) => position <= atFirst).length);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test.each([
  ['alone', 1, 1.1],
  ['among the arrivals of twenty others', 21, 1.1],
  ['among those of one other', 2, 2.1],
])('a line %s takes few more reads than it has places', async (_, every, most) => {
  const stream = arrivals(Array.from({ length: 500 * every }, (_, at) => at % every === every - 1));
  let places = 0;
  for await (const { arrival } of lineOf(stream, events, 'coder', 0)) if (arrival) places++;
  expect(places).toBe(500);
  expect(stream.reads / places).toBeLessThan(most);
});

test('a look that takes one place reads one', async () => {
  const stream = arrivals(Array<boolean>(100).fill(true));
  await lineOf(stream, events, 'coder', 0).next();
  expect(stream.reads).toBe(1);
});
