import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dueForRemoval, isAlive } from './eviction';

const DAY_MS = 24 * 3600_000;
const nowMs = 30 * DAY_MS;
const entries = fc
  .array(
    fc.record({
      kind: fc.constantFrom('setup', 'builds', 'result', 'checkout'),
      parent: fc.option(fc.nat(8).map(String), { nil: undefined }),
      ...{ bytes: fc.nat(100), files: fc.nat(10), users: fc.constantFrom(0, 0, 0, 1) },
      ...{ usedMs: fc.nat(nowMs), madeMs: fc.integer({ min: nowMs - 9 * DAY_MS, max: nowMs }) },
      isDiscarded: fc.constantFrom(false, false, false, true),
    }),
  )
  .map((all) =>
    all.map((entry, n) => ({ ...entry, id: `${n}`, parent: entry.kind === 'setup' ? undefined : entry.parent })),
  );

test('what is in use stays, and the rest is alive, has its set-up, and fits the limit and a quarter of the disk', () => {
  const property = fc.property(entries, fc.nat(500), fc.nat(2000), (all, maxBytes, free) => {
    const gone = dueForRemoval(all, { maxBytes, free: { bytes: free, files: 1000 }, nowMs });
    const kept = all.filter((entry) => !gone.includes(entry));
    const idle = kept.filter(({ users }) => users === 0);
    const bytes = (some: typeof all) => some.reduce((sum, entry) => sum + entry.bytes, 0);
    expect(gone.filter(({ users }) => users > 0)).toEqual([]);
    for (const entry of idle) {
      expect(isAlive(entry, nowMs)).toBe(true);
      if (entry.parent) expect(kept.map(({ id }) => id)).toContain(entry.parent);
    }
    if (idle.length > 0) expect(bytes(kept)).toBeLessThanOrEqual(Math.min(maxBytes, (free + bytes(all)) / 4));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('spare checkouts go first, and then the set-up that was used longest ago', () => {
  const entry = { bytes: 10, files: 1, users: 0, madeMs: nowMs };
  const all = [
    { ...entry, id: 'old', kind: 'setup' as const, usedMs: 1 },
    { ...entry, id: 'new', kind: 'setup' as const, usedMs: 2 },
    { ...entry, id: 'spare', kind: 'checkout' as const, usedMs: 3, parent: 'new' },
  ];
  const gone = (maxBytes: number) =>
    dueForRemoval(all, { maxBytes, free: { bytes: 1000, files: 1000 }, nowMs }).map(({ id }) => id);
  expect([gone(30), gone(20), gone(10)]).toEqual([[], ['spare'], ['old', 'spare']]);
});
