import { quote } from '@zombie/sandbox';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMake, withoutNoOps } from './invocation';

test.each([
  ['make test\n', { goals: ['test'] }],
  ['CI=1 /usr/bin/make -j 4 -k lint ./test V="a b" # all', { assignments: ['CI=1'], goals: ['lint', 'test'] }],
  ['make -sC a --directory b -f test.mk --file x', { folders: ['a', 'b'], options: ['-s', '-ftest.mk', '--file=x'] }],
  ['make -j test -Otarget -Iinc', { goals: ['test'], options: ['-j', '-Otarget', '-Iinc'] }],
  ['make -j$(nproc) $GOALS 2>&1', { goals: ['a', 'b'] }],
  ['make -kn test', { noOp: '-n' }],
  ['make --touch test', { noOp: '--touch' }],
])('%j is a plain call of make', (command, expected) => {
  const call = parseMake(command, { GOALS: 'a b' });
  expect(call).toMatchObject(expected);
  expect(call?.noOp).toBe((expected as { noOp?: string }).noOp);
});

test.each(['', 'npm test', 'cmake .', 'make a && make b', 'make a\nmake b', 'make | tee', 'make `x`', 'make ${'])(
  '%j is not',
  (command) => expect(parseMake(command, {})).toBeUndefined(),
);

test('any quoted variable comes through as it is', () => {
  fc.assert(
    fc.property(fc.string(), (value) => {
      const call = parseMake(`make ${quote(`V=${value}`)} test`, {});
      expect(call).toMatchObject({ options: [`V=${value}`], goals: ['test'] });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('only the variables that disarm make are dropped', () => {
  expect(withoutNoOps({ MAKEFLAGS: 'kn', GNUMAKEFLAGS: '-j2 --touch', MAKE: 'true', A: 'n' })).toEqual({ A: 'n' });
  const honest = { MAKEFLAGS: '-j4 --no-print-directory V=n' };
  expect(withoutNoOps(honest)).toEqual(honest);
});

test("a package's call of make is one too", () => {
  expect(parseMake("cd 'my pay' && make -C a $PWD/b", {})).toMatchObject({ folders: ['my pay', 'a'] });
  expect(parseMake('cd pay && make -n test', {})).toMatchObject({ folders: ['pay'], noOp: '-n' });
  expect(parseMake('cd pay && make a && make b', {})).toBeUndefined();
});
