import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropsSide, hasStrayMarker, hunksOf, type Differ } from './resolution';

/** By longest common subsequence, in place of git. */
const differ: Differ = (from, to) => {
  const [a, b] = [from.split('\n'), to.split('\n')];
  const common = Array.from({ length: a.length + 1 }, () => new Array<number>(b.length + 1).fill(0));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i]![j] = a[i] === b[j] ? common[i + 1]![j + 1]! + 1 : Math.max(common[i + 1]![j]!, common[i]![j + 1]!);
  const hunks = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; i++, j++) {
    const [start, first] = [i, j];
    while ((i < a.length || j < b.length) && a[i] !== b[j]) {
      if (j === b.length || (i < a.length && common[i + 1]![j]! >= common[i]![j + 1]!)) i++;
      else j++;
    }
    if (i > start || j > first) hunks.push({ start, end: i, added: b.slice(first, j) });
  }
  return Promise.resolve(hunks);
};

const conflict = (run: string, ancestor: string, base: string) =>
  `<<<<<<< this-run\n${run}||||||| 1234567\n${ancestor}=======\n${base}>>>>>>> new-base\n`;

async function dropped(sides: { run: string; base: string }, merged: string, work: string, ported: string[] = []) {
  const rest = { merged, work, ported: new Set(ported) };
  return [
    ...((await dropsSide('run', { ...rest, other: sides.base }, differ)) ? ['run'] : []),
    ...((await dropsSide('base', { ...rest, other: sides.run }, differ)) ? ['base'] : []),
  ];
}

test.each([
  ['one line is reworked for both', ['t = 10\n', 't = 5\n', 'ms = 5\n'], 'ms = 10\n', []],
  ["the run's line wins", ['t = 10\n', 't = 5\n', 'ms = 5\n'], 't = 10\n', ['base']],
  ["the base's line wins", ['t = 10\n', 't = 5\n', 'ms = 5\n'], 'ms = 5\n', ['run']],
  ['both additions stay', ['x\n', '', 'y\n'], 'y\nx\n', []],
  ['one addition holds the other', ['x\n', '', 'x\ny\n'], 'x\ny\n', []],
  ['the smaller addition is taken', ['x\n', '', 'x\ny\n'], 'x\n', ['base']],
  ['a removal is undone', ['old\nx\n', 'old\n', ''], 'old\nx\n', ['base']],
  ['a removal stands beside an addition', ['old\nx\n', 'old\n', ''], 'x\n', []],
  ['both additions are cut out', ['x\n', '', 'y\n'], '', ['run', 'base']],
  ['both edits are taken back', ['t = 10\n', 't = 5\n', 'ms = 5\n'], 't = 5\n', ['run', 'base']],
])('%s', async (_name, [run, ancestor, base], resolved, expected) => {
  const file = (middle: string) => `top\n${middle}bottom\n`;
  const sides = { run: file(run!), base: file(base!) };
  expect(await dropped(sides, file(conflict(run!, ancestor!, base!)), file(resolved))).toEqual(expected);
});

test('a change may follow its code to another file', async () => {
  const [sides, merged] = [{ run: 'a\nf(2)\nb\n', base: 'a\nb\n' }, `a\n${conflict('f(2)\n', 'f(1)\n', '')}b\n`];
  expect(await dropped(sides, merged, 'a\nb\n', ['f(2)'])).toEqual([]);
  expect(await dropped(sides, merged, 'a\nb\n')).toEqual(['run']);
});

test('a side is dropped exactly if one of its changes gives way, in a conflict or not', async () => {
  const place = fc.record({
    by: fc.constantFrom('run', 'base', 'both'),
    keeps: fc.subarray(['run', 'base']),
    ending: fc.constantFrom('\n', '\r\n'),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(place, { minLength: 1, maxLength: 5 }), async (places) => {
      const makers = (by: string) => (by === 'both' ? ['run', 'base'] : [by]);
      const text = (middle: (each: (typeof places)[number], line: (side: string) => string) => string) =>
        places
          .map((each, at) => `top ${at}\n${middle(each, (side) => `${side} ${at}${each.ending}`)}end ${at}\n`)
          .join('');
      const only = (side: string) => text(({ by }, line) => (makers(by).includes(side) ? line(side) : ''));
      const merged = text(({ by }, line) => (by === 'both' ? conflict(line('run'), '', line('base')) : line(by)));
      const work = text(({ by, keeps }, line) =>
        makers(by)
          .filter((side) => keeps.includes(side))
          .map(line)
          .join(''),
      );
      const lost = ['run', 'base'].filter((side) =>
        places.some(({ by, keeps }) => makers(by).includes(side) && !keeps.includes(side)),
      );
      expect(await dropped({ run: only('run'), base: only('base') }, merged, work)).toEqual(lost);
    }),
    { seed: 15, numRuns: 300 },
  );
});

test("a heading's underline is no marker, and half a conflict is", () => {
  expect(hasStrayMarker('Title\n=======\nboth\n', ['Title\n=======\n', ''])).toBe(false);
  expect(hasStrayMarker('ours\r\n=======\r\ntheirs\r\n', ['ours\r\n', 'theirs\r\n'])).toBe(true);
});

test('hunks count lines from 0, and an insertion covers none', () => {
  const patch =
    '--- a/a\n+++ b/b\n@@ -2 +2 @@ x\n-b\n+B\n@@ -4,0 +5,2 @@\n+@@ -1 +1 @@\n+f\n\\ No newline at end of file\n';
  expect(hunksOf(patch)).toEqual([
    { start: 1, end: 2, added: ['B'] },
    { start: 4, end: 4, added: ['@@ -1 +1 @@', 'f'] },
  ]);
});
