import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { Installation, ROOT } from '../support/installation';
import { KurrentDouble } from '../support/kurrent';
import { createRepo, git, scratch } from '../support/repo';
import { oneChange, outcomes } from '../support/scripts';

// npm needs the machine's registry settings, and nothing of the npm that may have started the tests.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC|OPENAI|ZOMBIE|NODE_ENV|npm_(?!config_registry))/.test(name),
  ),
);
const npm = (cwd: string, ...args: string[]) => promisify(execFile)('npm', args, { cwd, env });

/** What a clone of the working tree would hold. */
function copyOfSource() {
  const copy = scratch();
  const files = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, file), join(copy, file));
  return copy;
}

async function tarball() {
  const copy = copyOfSource();
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const { stdout } = await npm(copy, 'pack');
  return join(copy, stdout.trim().split('\n').at(-1)!);
}

function gitUrl() {
  const copy = copyOfSource();
  git(copy, 'init', '-b', 'main');
  git(copy, 'add', '.');
  git(copy, 'commit', '-m', 'Source');
  return Promise.resolve(`git+file://${copy}`);
}

test.for([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
] as const)('installed from %s, demo, run and the mirror work', { timeout: 480_000 }, async ([, source]) => {
  const prefix = scratch();
  await npm(prefix, 'install', '--global', '--install-links', '--prefix', prefix, await source());
  const program = realpathSync(join(prefix, 'bin/zombiectl'));
  expect(program.startsWith(prefix)).toBe(true);
  const zombie = new Installation(program);

  expect((await zombie.json(['demo'])).status).toBe('COMPLETED');
  await zombie.model(oneChange);
  const kurrent = await KurrentDouble.start();
  zombie.env.KURRENTDB_URL = kurrent.url;
  const { record } = await zombie.run(createRepo());
  expect(outcomes(record)).toEqual(['lint PASS', 'test PASS', 'build PASS']);
  expect(kurrent.records(`zombie_run-${record.id}`).at(-1)?.type).toBe('run_ended');

  // As on a platform for which there is no addon.
  const packages = join(program, '../../node_modules/@kurrent');
  for (const addon of readdirSync(packages).filter((name) => name.startsWith('bridge-')))
    rmSync(join(packages, addon), { recursive: true });
  const without = await zombie.run(createRepo());
  expect(without.record.status).toBe('COMPLETED');
  expect(without.stderr).toContain('KurrentDB needs the package @kurrent/kurrentdb-client and its addon');
});
