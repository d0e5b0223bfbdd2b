import { execFileSync } from 'node:child_process';
import type { RepoFlags } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inFolder, outOfFolder } from './folders';
import { planPackage } from './package-plan';

type Files = Record<string, string | object>;

const attempt = (files: Files, folder: string, flags: Partial<RepoFlags> = {}) =>
  planPackage({
    flags: { env: {}, gates: [], package: folder, ...flags },
    profile: { env: {} },
    repo: {
      files: [...new Set(Object.keys(files).map((path) => path.split('/')[0]!))],
      paths: Object.keys(files),
      read(path) {
        const file = files[path];
        return Promise.resolve(
          file === undefined ? file : Buffer.from(typeof file === 'string' ? file : JSON.stringify(file)),
        );
      },
    },
  });

async function planOf(...args: Parameters<typeof attempt>) {
  const planned = await attempt(...args);
  if ('refusal' in planned) throw new Error(planned.refusal.message);
  return { ...planned.plan, test: planned.plan.gates.find(({ name }) => name === 'test')?.command };
}

const Makefile = 'lint test build:\n\ttrue\n';
const scripts = { test: 'jest' };
const workspaces = ['packages/*'];
const pay = { 'packages/pay/package.json': { scripts, devDependencies: { jest: '1' } } };

test.each<[string, Files, RegExp, RegExp]>([
  ['npm', { 'package.json': { workspaces }, 'package-lock.json': '{}', ...pay }, /^npm ci/, /&& npm run test$/],
  [
    'pnpm',
    { 'package.json': {}, 'pnpm-workspace.yaml': 'packages: [packages/*]', 'pnpm-lock.yaml': '', ...pay },
    /^[^\n]*pnpm install --frozen/,
    /&& pnpm run test$/,
  ],
  [
    'Yarn',
    { 'package.json': { workspaces: { packages: workspaces } }, 'yarn.lock': '', ...pay },
    /^[^\n]*yarn install/,
    /&& yarn run test$/,
  ],
  [
    'nothing',
    { 'package.json': { workspaces: [...workspaces, '!packages/pay'] }, 'yarn.lock': '', ...pay },
    /^cd packages\/pay && npm install/,
    /&& npm run test$/,
  ],
  [
    'Cargo',
    { 'Cargo.toml': '[workspace]', 'Cargo.lock': '', 'packages/pay/Cargo.toml': '', 'packages/pay/tests/a.rs': '' },
    /^cargo fetch --locked$/,
    /&& cargo test$/,
  ],
  [
    'uv',
    {
      'pyproject.toml': '[tool.uv.workspace]\nmembers = ["packages/*"]',
      'uv.lock': '',
      'packages/pay/pyproject.toml': '',
      'packages/pay/test_a.py': '',
    },
    /--all-packages[^]*cd packages\/pay[^]*uv sync --inexact --frozen/,
    /uv run.*pytest/,
  ],
  [
    'uv, with no lockfile',
    {
      'pyproject.toml': '[tool.uv.workspace]\nmembers = ["packages/*"]',
      'packages/pay/pyproject.toml': '[project]\ndependencies = ["sibling"]',
      'packages/pay/test_a.py': '',
    },
    /^(?![^]*pip install[^&|]*sibling)[^]*uv sync --inexact/,
    /uv run.*pytest/,
  ],
  [
    'Maven',
    {
      'pom.xml': '<module>packages</module>',
      'packages/pom.xml': '<module>pay</module>',
      'packages/pay/pom.xml': '',
      'packages/pay/src/test/ATest.java': '',
    },
    /^(?!cd ).*mvn/,
    /&& mvn -f ..\/..\/pom.xml -pl packages\/pay -am .*test$/,
  ],
  [
    'Go',
    { 'go.work': 'use ./packages/pay', 'packages/pay/go.mod': '', 'packages/pay/a_test.go': '' },
    /go mod download/,
    /^cd packages\/pay && go test/,
  ],
])('in a workspace of %s', async (_, files, setup, test) => {
  expect(await planOf(files, 'packages/pay')).toMatchObject({
    package: 'packages/pay',
    setup: expect.stringMatching(setup),
    test: expect.stringMatching(test),
  });
});

test('the members that a package needs are built first, in their order', async () => {
  const member = (name: string, ...needs: string[]) => ({
    [`web/packages/${name}/package.json`]: {
      name,
      scripts: { ...scripts, build: 'tsc' },
      dependencies: Object.fromEntries(needs.map((each) => [each, '*'])),
    },
  });
  const files = {
    'web/package.json': { workspaces },
    ...member('pay', 'tax'),
    ...member('tax', 'money', 'pay'),
    ...member('money'),
    ...member('ui'),
  };

  expect((await planOf(files, 'web/packages/pay')).setup?.match(/(?<=cd )\S+/g)).toEqual([
    'web',
    'web/packages/money',
    'web/packages/tax',
  ]);
});

test('a file above hands down all but its gates', async () => {
  const top = {
    setup: './install',
    env: { A: 'top', B: 'top' },
    sandbox: { memory: '1g' },
    services: [{ command: 'db' }],
  };
  const files = {
    '.zombie.yaml': { ...top, gate_loop: { gates: [{ name: 'all', command: 'all' }], judge_files: ['ci'] } },
    'pay/.zombie.yaml': { env: { B: 'pay' }, gate_loop: { judge_files: ['!./spec'] } },
    'pay/Makefile': Makefile,
  };

  expect(await planOf(files, './pay/')).toMatchObject({
    setup: './install',
    env: { A: 'top', B: 'pay' },
    memory_bytes: 2 ** 30,
    services: top.services,
    guard: { judge_files: ['ci', '!pay/spec'] },
    gates: ['lint', 'test', 'build'].map((name) => ({ command: `cd pay && make ${name}` })),
  });
  expect((await planOf(files, 'pay', { setup: 'mine' })).setup).toBe('cd pay && mine');
});

test("the repo's hooks run for a package too, at the top", async () => {
  const files = {
    '.pre-commit-config.yaml': { repos: [{ repo: 'local', hooks: [{ id: 'a' }] }] },
    'pay/Makefile': Makefile,
  };
  const listing = (hooks?: boolean) => ({ ...files, 'pay/.zombie.yaml': { gate_loop: { hooks, gates: ['test'] } } });

  expect((await planOf(files, 'pay')).gates[0]).toMatchObject({
    name: 'pre-commit',
    command: expect.not.stringContaining('cd pay'),
  });
  expect((await planOf(listing(true), 'pay')).gates).toMatchObject([{ name: 'pre-commit' }, { name: 'test' }]);
  expect((await planOf(listing(), 'pay')).gates).toMatchObject([{ name: 'test' }]);
});

test.each([
  ['pay/src', 'pay'],
  ['pay/docs', 'pay'],
  ['untested', undefined],
  ['.', undefined],
])('%s has the gates of %s', async (folder, used) => {
  const files = {
    Makefile,
    'pay/Makefile': Makefile,
    'pay/src/CMakeLists.txt': '',
    'pay/docs/Makefile': '%:\n\tsphinx-build $@\n',
    'untested/package.json': {},
  };
  expect((await planOf(files, folder)).package).toBe(used);
});

test('what is wrong is refused by its path', async () => {
  const files = { Makefile, ...pay, 'bad/.zombie.yaml': 'setpu: x' };
  await expect(planOf(files, 'packages/pya')).rejects.toThrow('Did you mean "packages/pay"');
  await expect(planOf(files, '../x')).rejects.toThrow('has no folder');
  await expect(planOf(files, 'bad')).rejects.toThrow(/^bad\/.zombie.yaml:1/);
});

test('no part of a command runs when its folder is gone', () => {
  const command = fc.array(fc.constantFrom(' && ', '; ', ' || ', '\n', ' | ', ' & '), { maxLength: 3 });
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), command, (name, joints) => {
      const [folder, script] = [`gone${name}`, `${joints.map((joint) => `echo ran${joint}`).join('')}echo ran`];
      const output = execFileSync('sh', ['-c', `(${inFolder(folder, script)}) 2>/dev/null; true`]);
      expect(output.toString()).toBe('');
      expect(outOfFolder(folder, inFolder(folder, script))).toBe(script);
    }),
    { seed: 1, numRuns: 50 },
  );
});
