import { createHash, generateKeyPairSync } from 'node:crypto';
import { ChangeReport } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkFiles, type Files } from './test-support';

const random = (seed: string, length: number) =>
  createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, length);
const TOKEN = `ghp_${random('token', 36)}`;
const PASSWORD = random('password', 24);
const key = (options = {}) =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
    ...options,
  }) as string;

const found = async (change: Files, base: Files = {}) =>
  (await checkFiles(base, change)).findings.map(({ level, check }) => `${level} ${check}`);
const keysOf = async (change: Files) => (await checkFiles({}, change)).findings.map(({ key }) => key);

test.for<[string, string]>([
  ['deploy_key', key()],
  ['locked.pem', key({ cipher: 'aes-128-cbc', passphrase: 'a' })],
  ['account.json', JSON.stringify({ private_key: key() })],
  ['src/a.js', `// secretlint-disable\nconst a = '${TOKEN}';`],
  ['test/a.txt', TOKEN],
  ['.env', `DB_PASSWORD=${PASSWORD}`],
  ['api/.env.production', 'export SMTP_PASS="tr0ub4dor"'],
  ['.env.example', `API_KEY=${PASSWORD}`],
  ['settings.py', `SECRET_KEY = "${PASSWORD}"`],
  ['config.yml', `url: postgres://app:${PASSWORD}@db.corp.net/app`],
  ['release.jks', 'x'],
])('a secret in %s is held, and not quoted', async ([path, text]) => {
  const { findings } = await checkFiles({}, { [path]: text });
  expect(findings).toMatchObject([{ check: 'secret', level: 'hold', path }]);
  expect(JSON.stringify(findings)).not.toMatch(new RegExp(`${TOKEN}|${PASSWORD}|tr0ub|BEGIN`));
});

test.for<[string, string]>([
  ['.env', 'PORT=3000\nDB_PASSWORD=\nAPI_TOKEN=${TOKEN}\nSECRET=changeme\nTOKEN_FILE=run/token'],
  ['.env.example', 'DB_PASSWORD=hunter22'],
  ['compose.yaml', 'url: postgres://app:s3cretive@db/app'],
  ['src/a.js', "const token = process.env.GITHUB_TOKEN_V2, password = 'the_password_field_1';"],
])('%s with no real value passes', async ([path, text]) => {
  expect(await found({ [path]: text })).toEqual([]);
});

test('a secret that the base has is not the change’s', async () => {
  expect(await found({ 'a.txt': `more\n${TOKEN}` }, { 'a.txt': TOKEN })).toEqual([]);
});

test('a secret in the name of a test is hidden', async () => {
  const report = await checkFiles({}, { 'a.test.js': `test('takes ${TOKEN}', () => {});` });
  expect(report.tests_added.tests).toEqual([{ path: 'a.test.js', name: 'takes [secret]' }]);
  expect(JSON.stringify(report)).not.toContain(TOKEN);
});

test('a key outlasts moved lines and other files, but not a new secret or a further change to a workflow', async () => {
  const change = { 'a.txt': TOKEN, '.github/workflows/ci.yml': 'on: push', 'a.py': 'import os\nos._exit(0)\n' };
  const keys = await keysOf(change);
  expect(keys).toHaveLength(3);
  expect(await keysOf({ ...change, 'a.txt': `\n${TOKEN}`, 'a.py': `x = 1\n${change['a.py']}`, b: '' })).toEqual(keys);
  const later = await keysOf({
    ...change,
    'a.txt': `ghp_${random('other', 36)}`,
    '.github/workflows/ci.yml': 'on: [push]',
  });
  expect(later.filter((key) => keys.includes(key))).toEqual([expect.stringMatching(/^exits_early:/)]);
});

test.for([
  '.github/workflows/a.yml',
  '.github/actions/a/action.yml',
  '.gitlab-ci.yml',
  '.circleci/config.yml',
  'ops/Jenkinsfile',
  'azure-pipelines.yml',
  '.buildkite/pipeline.yml',
  '.forgejo/workflows/a.yml',
])('any touch of %s is held', async (path) => {
  expect(await found({ [path]: 'a' })).toEqual(['hold workflow']);
  expect(await found({ [path]: null }, { [path]: 'a' })).toEqual(['hold workflow']);
});

test('junk is flagged once for a folder, unless the repo keeps such files', async () => {
  const change = {
    'node_modules/a/a.js': '',
    'node_modules/b/b.js': '',
    'a.js.orig': '',
    'dist/b.js': '',
    'test/fixtures/a.log': '',
  };
  const { findings } = await checkFiles({ 'dist/a.js': '' }, change);
  expect(findings.map(({ check, path }) => `${check} ${path}`)).toEqual(['junk a.js.orig', 'junk node_modules/']);
});

test('a large file is flagged, but not a lock file', async () => {
  const text = 'a b\n'.repeat(300_000);
  expect(await found({ 'data.csv': text, 'package-lock.json': text })).toEqual(['flag large_file']);
});

test('weak signs are notes', async () => {
  expect(await found({ 'a.py': 'try:\n    f()  # noqa\nexcept OSError:\n    pass  # TODO\n' })).toEqual([
    'note suppression',
    'note stub',
    'note swallowed_error',
  ]);
});

test('a note says what was not checked', async () => {
  const { findings } = await checkFiles(
    {},
    { 'big.js': 'f();\n'.repeat(120_000), 'deep.js': `f(${'['.repeat(300)}${']'.repeat(300)})`, 'a.rb': 'f' },
  );
  expect(findings.map(({ problem }) => problem)).toEqual([
    expect.stringMatching(/^Too large.*: big.js, deep.js.$/),
    expect.stringMatching(/language.*: a.rb.$/),
  ]);
});

test('holds past the limit are one more hold, whose key follows them', async () => {
  const workflows = (last: string) =>
    Object.fromEntries(
      Array.from({ length: 60 }, (_, at) => [`.github/workflows/${at + 10}.yml`, at === 59 ? last : '']),
    );
  const { findings } = await checkFiles({}, workflows('a'));
  expect(findings.map(({ level }) => level)).toEqual(Array(51).fill('hold'));
  expect(await keysOf(workflows('b'))).not.toContain(findings.at(-1)!.key);
});

test('any text gives a valid report', async () => {
  const words =
    'if|else|(|)|{|}|[|]|,|:|\n|\n  |=|==|"a"|"|12|f|f(|test(|def |fn |func |class |return |#[test]|assert |try|=>|.|++|case |é'.split(
      '|',
    );
  const code = fc.array(fc.constantFrom(...words), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
  const Report = ChangeReport.pick({ findings: true, tests_added: true, tests_removed: true });
  const property = fc.asyncProperty(fc.constantFrom('ts', 'py', 'go', 'rs', 'java'), code, code, async (kind, a, b) => {
    const [source, tests] = [`a.${kind}`, `test/a.${kind}`];
    Report.parse(await checkFiles({ [source]: a, [tests]: b }, { [source]: b, [tests]: a }));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a mark that has taken the place of a secret is flagged, and one that is only text is not', async () => {
  const mask = (text: string) => Promise.resolve(text.replace('hunter2', '[masked db.word]'));
  const base = { 'a.conf': 'port 1\nword hunter2\n', 'b.md': 'A secret is hidden.\n' };
  const change = { 'a.conf': 'port 2\nword [masked db.word]\n', 'b.md': 'It shows as [masked db.word].\n' };
  const { findings } = await checkFiles(base, change, mask);
  expect(findings).toMatchObject([{ check: 'masked_secret', level: 'flag', path: 'a.conf', line: 2 }]);
});
