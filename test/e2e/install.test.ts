import { execFile } from 'node:child_process';
import { readdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { KurrentDouble } from '../support/kurrent';
import { createRepo, git, scratch } from '../support/repo';
import { oneChange, outcomes } from '../support/scripts';
import { copyOfSource, npmEnv } from '../support/source';

const npm = (cwd: string, ...args: string[]) => promisify(execFile)('npm', args, { cwd, env: npmEnv });

function gitUrl() {
  const copy = copyOfSource();
  git(copy, 'init', '-b', 'main');
  git(copy, 'add', '.');
  git(copy, 'commit', '-m', 'Source');
  return `git+file://${copy}`;
}

test('installed from a git URL, a run and the mirror work', { timeout: 480_000, tags: ['long'] }, async () => {
  const prefix = scratch();
  await npm(prefix, 'install', '--global', '--install-links', '--prefix', prefix, gitUrl());
  const program = realpathSync(join(prefix, 'bin/zombiectl'));
  expect(program.startsWith(prefix)).toBe(true);
  const zombie = new Installation(program);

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
