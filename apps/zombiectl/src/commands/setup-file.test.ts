import { readRepoFile } from '@zombie/bundle';
import type { Plan } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { settingsFileFor } from './setup-file';

const gate = (name: string, command: string) => ({ name, command, max_repair_loops: 3, timeout_ms: 1 });
const plan: Plan = {
  setup: 'npm ci',
  env: { CI: 'true' },
  memory_bytes: 1,
  gates: [gate('lint', 'make lint'), gate('test', 'npm test')],
  inferred: [
    { what: 'set-up', from: 'package-lock.json', command: 'npm ci' },
    { what: 'test', from: 'ci.yml' },
    { what: 'npm run e2e', from: 'ci.yml', left_out: 'it needs a browser' },
  ],
};
const textOf = (...args: Parameters<typeof settingsFileFor>) => (settingsFileFor(...args) as { text: string }).text;
const read = (text: string) =>
  readRepoFile({ files: ['.zombie.yaml'], read: () => Promise.resolve(Buffer.from(text)) });

test('a new file says where each command came from', () => {
  expect(textOf(plan, null, []).split('\n').slice(2).join('\n')).toBe(`# From package-lock.json
setup: npm ci

env:
  CI: "true"

gate_loop:
  gates:
    # From the Makefile
    - name: lint
      command: make lint
    # From ci.yml
    - name: test
      command: npm test
    # Left out of ci.yml: npm run e2e (it needs a browser)
`);
});

test.each([
  '',
  '# Mine\nsandbox: {memory: 8g}   # big',
  '\uFEFF---\r\ngate_loop: # mine\r\n# flush\r\n    max_repair_loops: 1\r\nenv:\r\n N: 1.10\r\n',
  'gate_loop:\nsetup: ""\n',
  'setup: |\n  one\n  two\n',
])('lines are only added to %j', async (mine) => {
  const text = textOf(plan, mine, []);

  const added = text.replace('\uFEFF', '').split('\n');
  for (const line of mine.replace('\uFEFF', '').split('\n').filter(Boolean)) {
    expect(added).toContain(line);
    added.splice(0, added.indexOf(line) + 1);
  }
  const [before, after] = [await read(mine), await read(text)];
  expect(after).toMatchObject({ ...JSON.parse(JSON.stringify(before)), gates: [{ name: 'lint' }, { name: 'test' }] });
  expect(text.startsWith('\uFEFF')).toBe(mine.startsWith('\uFEFF'));
});

test.each(['gate_loop: { guard: false }\n', '{ env: { A: b } }', 'env:\n  A: b\n...\n', '  env:\n    A: b\n'])(
  '%j cannot be added to, and stays',
  (mine) =>
    expect(settingsFileFor(plan, mine, [])).toEqual({ change: 'kept', missing: expect.stringContaining('npm test') }),
);

test('a file that lists the gates is finished', () => {
  expect(settingsFileFor(plan, 'gate_loop: { gates: [test] }', [])).toEqual({ change: 'kept' });
});

test("a package's file has its commands as they run in its folder, and nothing that is handed down", async () => {
  const ofPackage = {
    ...plan,
    package: 'pay',
    inferred: [{ what: 'set-up', from: 'package.json' }],
    gates: [gate('test', 'cd pay || exit; set -e\na\nb')],
  };
  const text = textOf(ofPackage, null, ['CI']);

  expect(await read(text)).toMatchObject({ setup: undefined, env: {}, gates: [{ command: 'a\nb' }] });
  expect(text).toContain('# Set-up is shared with a folder above');
});

test('any command is read back as it was', () => {
  const word = fc.oneof(fc.string(), fc.constantFrom(' && ', '\n', ' # ', ': ', 'x'.repeat(60), '{ a && b; }'));
  fc.assert(
    fc.property(fc.array(word), (words) => {
      const command = `a${words.join('')}z`;
      const text = textOf(
        { ...plan, inferred: [{ what: 'set-up', from: 'x', command }], gates: [gate('test', command)] },
        null,
        [],
      );
      expect(parse(text)).toMatchObject({ setup: command, gate_loop: { gates: [{ command }] } });
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('a gate that was given more time keeps it', async () => {
  const text = textOf({ ...plan, gates: [{ ...gate('test', 'npm test'), timeout_ms: 1_800_000 }] }, null, []);
  expect((await read(text)).gates).toMatchObject([{ name: 'test', timeout_ms: 1_800_000 }]);
});
