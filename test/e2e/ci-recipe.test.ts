import { execFile } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { write } from '../support/scripts';

const steps: { name?: string; run: string }[] = parse(readFileSync(join(ROOT, 'examples/ci/zombie.yml'), 'utf8')).jobs
  .run.steps;
const TASK = 'Do the work "$(touch planted)"; `touch planted`';

/** A runner with a shallow clone, on which the agent writes one file. */
async function runner(path: string, content: string) {
  const [origin, clone, temp, bin] = [scratch(), scratch(), scratch(), scratch()];
  const source = createRepo({ Makefile: makefile({ test: 'test ! -e broken && sh test/a.sh' }), 'test/a.sh': 'true' });
  git(source, 'commit', '--allow-empty', '-m', 'Second');
  git(origin, 'clone', '--bare', source, '.');
  git(clone, 'clone', '--depth', '1', `file://${origin}`, '.');
  symlinkSync(join(process.env.ZOMBIE_DIST ?? join(ROOT, 'dist'), 'zombiectl.js'), join(bin, 'zombiectl'));
  const zombie = new Installation();
  const model = await zombie.model(({ step }) => (step === 0 ? write(path, content) : say('Done.')));
  const env = { ...zombie.env, PATH: `${bin}:${process.env.PATH}`, RUNNER_TEMP: temp };
  const step = (name: string, more = {}) =>
    promisify(execFile)('bash', ['-ec', steps.find((each) => each.name === name)!.run], {
      cwd: clone,
      env: { ...env, ...more },
    }).then(
      ({ stdout }) => ({ code: 0, stdout }),
      (error) => ({ code: error.code, stdout: error.stdout }),
    );
  const artifact = (name: string) => readFileSync(join(temp, 'zombie', name), 'utf8');
  return { origin, clone, model, step, artifact };
}

test('the steps push a branch from a shallow clone, and the task stays text', async () => {
  const { origin, clone, model, step, artifact } = await runner('work.txt', 'done\n');
  expect((await step('Check the machine')).code).toBe(0);
  expect(await step('Run the task', { TASK })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^::stop-commands::(\S+)\n[^]*run_[^]*\n::\1::\n$/),
  });
  expect(git(origin, 'show', `${JSON.parse(artifact('record.json')).branch}:work.txt`)).toBe('done');
  expect(JSON.stringify(model.exchanges[0]?.turn)).toContain('$(touch planted)');
  expect(existsSync(join(clone, 'planted'))).toBe(false);
});

test('a failed run fails the job, and its log and its work are kept', { tags: ['long'] }, async () => {
  const { step, artifact } = await runner('broken', 'half done\n');
  expect((await step('Run the task', { TASK })).code).toBe(1);
  expect((await step('Export the log')).code).toBe(0);
  expect(artifact('log.jsonl')).toContain('gate_exhausted');
  expect(artifact('work.patch')).toContain('+half done');
});

test('bad input fails the job with no run to export', async () => {
  const { step, artifact } = await runner('unused', '');
  expect((await step('Run the task', { TASK: ' ' })).code).toBe(2);
  expect((await step('Export the log')).code).toBe(0);
  expect(artifact('record.json')).toContain('error');
});

test('a run that needs review passes with a warning', async () => {
  const { step } = await runner('unused', '');
  const needsReview = { 'BASH_FUNC_zombiectl%%': '() { return 3; }' };
  expect(await step('Run the task', { TASK, ...needsReview })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/::\n::warning::.*draft/),
  });
});
