import fc from 'fast-check';
import { expect, test } from 'vitest';
import { settlePins } from './pin-choice';
import { readPins } from './pins';

const repoOf = (files: Record<string, string>) => ({
  files: Object.keys(files).map((path) => path.split('/')[0]!),
  paths: Object.keys(files),
  read: (path: string) => Promise.resolve(path in files ? Buffer.from(files[path]!) : undefined),
});
const MACHINE = {
  node: { usual: '20.20.2', installed: ['18.20.1', '22.3.0', '22.11.0', '24.1.0'] },
  python: { usual: '3.11.7', installed: ['3.8.18', '3.12.1', '3.13.0', '3.14.0-rc1', 'pypy3.10'] },
  rust: { usual: '1.95.0', installed: ['stable', 'nightly', '1.80.1'] },
  go: { usual: '1.22.5', installed: ['1.24.2'] },
  java: { usual: '17.0.15', installed: ['8.0.392', '21.0.2'] },
  ruby: { installed: ['3.3.1'] },
};
const settle = async (files: Record<string, string>, folder = '') =>
  settlePins(await readPins(repoOf(files), folder), MACHINE);
const python = (range: string) => `[project]\nrequires-python = "${range}"`;

test.each([
  ['.nvmrc', '\uFEFF# Ours\r\nv22 \r\n', '22.11.0'],
  ['.nvmrc', 'lts/Hydrogen', '18.20.1'],
  ['.nvmrc', 'lts/*', '20.20.2'],
  ['.node-version', '22.3.0', '22.3.0'],
  ['package.json', '{"engines":{"node":">= 18"}}', '20.20.2'],
  ['package.json', '{"engines":{"node":"^22.12 || >=24"}}', '24.1.0'],
  ['package.json', '{"engines":{"node":">=18"},"volta":{"node":"22.3.0"}}', '22.3.0'],
  ['.python-version', '3.12\n3.8\n', '3.12.1'],
  ['.python-version', 'pypy3.10', 'pypy3.10'],
  ['pyproject.toml', python('>3.11'), '3.11.7'],
  ['pyproject.toml', python('>=3.12'), '3.13.0'],
  ['pyproject.toml', python('~=3.8'), '3.11.7'],
  ['pyproject.toml', python('~=3.8.2'), '3.8.18'],
  ['pyproject.toml', python('==3.12.*'), '3.12.1'],
  ['pyproject.toml', python('>=2.7, !=3.0.*, !=3.1.*, !=3.11.*, <3.13'), '3.12.1'],
  ['pyproject.toml', '[tool.poetry.dependencies]\npython = "^3.12"', '3.13.0'],
  ['rust-toolchain', 'nightly\n', 'nightly'],
  ['rust-toolchain', '[toolchain]\nchannel = "stable"', 'stable'],
  ['rust-toolchain.toml', '[toolchain]\nchannel = "1.80"', '1.80.1'],
  ['go.mod', 'module a\n\ngo 1.21\n', '1.22.5'],
  ['go.mod', 'module a\r\ngo 1.21\r\ntoolchain go1.23.4\r\n', '1.24.2'],
  ['.java-version', '1.8', '8.0.392'],
  ['.sdkmanrc', '# Ours\njava=21.0.2-tem\nmaven=3.9.6', '21.0.2'],
  ['.tool-versions', 'terraform 1.5\njava temurin-21.0.2+13.0.LTS # Ours', '21.0.2'],
  ['.tool-versions', 'nodejs 18.20.1 22.3.0', '18.20.1'],
  ['.ruby-version', 'ruby-3.3.1', '3.3.1'],
  ['mise.toml', '[tools]\npython = ["3.13", "3.8"]', '3.13.0'],
  ['mise.toml', '[tools]\nnode = { version = "24" }', '24.1.0'],
])('%s with %j is met by %s', async (name, text, version) => {
  const pins = await settle({ [name]: text });
  expect(new Set(pins.map(({ used, mismatch }) => mismatch ?? used))).toEqual(new Set([version]));
});

test.each([
  ['.python-version', '3.12.4', '3.12.1', 'uv python install 3.12.4'],
  ['.python-version', '3.9', '3.11.7', 'uv python install 3.9'],
  ['.nvmrc', 'v22.5.1', '22.11.0', 'nvm install v22.5.1'],
  ['package.json', '{"engines":{"node":">=26"}}', '20.20.2', 'nvm install 26'],
  ['rust-toolchain', 'nightly-2024-01-01', '1.95.0', 'rustup toolchain install nightly-2024-01-01'],
])('%s with %j is not met, so it gets %s and a fix', async (name, text, used, fix) => {
  expect(await settle({ [name]: text })).toMatchObject([{ used, mismatch: expect.stringContaining(`"${fix}"`) }]);
});

test('files that disagree are named, and an image is told to change', async () => {
  const files = { '.nvmrc': '18', 'package.json': '{"engines":{"node":">=22"}}' };
  expect(await settle(files)).toMatchObject([{ used: '18.20.1' }, { mismatch: expect.stringContaining('agree') }]);
  expect(settlePins(await readPins(repoOf(files)), { node: { usual: '22.1.0' } })[0]?.mismatch).toBe(
    '.nvmrc asks for node 18, but the sandbox has 22.1.0. Name an image that has it in sandbox.image.',
  );
});

test("a package's own file wins, and those above it count where it has none", async () => {
  const files = { '.nvmrc': '18', '.python-version': '3.8', 'pay/.nvmrc': '24' };
  expect((await settle(files, 'pay')).map(({ from, used }) => `${from} ${used}`)).toEqual([
    'pay/.nvmrc 24.1.0',
    '.python-version 3.8.18',
  ]);
});

test("whatever a file holds, a version of the machine's is used and the message is one plain line", async () => {
  const unit = fc.constantFrom(...'3 . 12 * > = ! ~ , | - a / [ \n \u001b'.split(' '), ' ');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, maxLength: 30 }), async (text) => {
      for (const { used, mismatch = '' } of await settle({ '.python-version': text, 'pyproject.toml': python(text) })) {
        expect([MACHINE.python.usual, ...MACHINE.python.installed]).toContain(used);
        expect(mismatch).toMatch(/^[ -~]*$/);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
