import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, inOrder, say } from '@zombie/scripted-model';
import { describe, expect, test } from 'vitest';
import { useEngine, withoutDocker } from '../support/docker';
import { Installation } from '../support/installation';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { outcomes, shell, write } from '../support/scripts';

const sandboxFinding = async (zombie: Installation, env = {}) =>
  (await zombie.json(['doctor'], { env })).checks.find(({ name }: { name: string }) => name === 'sandbox');

describe.skipIf(withoutDocker)('with an engine', () => {
  const docker = useEngine();

  test("set-up, the tools and the gates run in the repo's image, and leave nothing", async () => {
    await docker.engine().addImage('toolbox', { programs: ['make', 'git'], changes: ['ENV BOX=toolbox'] });
    const zombie = docker.installation();
    const model = await zombie.model(
      inOrder(
        write('src/new.txt', 'new\n'),
        call('edit_file', { path: 'old.txt', old: 'old', new: 'edited' }),
        shell('cat deps/made; git status -s'),
        say('Done.'),
      ),
    );
    const repo = createRepo({
      '.zombie.yaml': [
        'sandbox: { image: toolbox }',
        'setup: mkdir deps && echo $BOX > deps/made',
        'gate_loop: { gates: [{ name: test, command: make test }] }',
      ].join('\n'),
      '.gitignore': 'deps\n',
      'old.txt': 'old\n',
      Makefile: makefile({ test: 'grep -q $$BOX deps/made && grep -q edited old.txt' }),
    });

    const { record } = await zombie.run(repo);

    expect([record.status, ...outcomes(record)]).toEqual(['COMPLETED', 'test PASS']);
    expect(model.exchanges.at(-1)?.turn.results[0]?.text).toContain('toolbox\n M old.txt\n?? src/\n');
    expect(git(repo, 'diff', '--name-status', 'main', record.branch!)).toBe('M\told.txt\nA\tsrc/new.txt');
    expect(await docker.containers()).toEqual([]);
    expect(readdirSync(join(zombie.home, 'checkouts/1')).filter((name) => name.startsWith('run_'))).toEqual([]);
  });

  test('doctor runs a command', async () => {
    expect(await sandboxFinding(docker.installation())).toMatchObject({
      status: 'ok',
      detail: expect.stringMatching(/^Docker .* runs a command/),
    });
  });

  test('doctor looks for the agents in the image that it is given', async () => {
    const codex = join(scratch(), 'codex');
    // Any program that has a version will do.
    symlinkSync('/usr/bin/bash', codex);
    await docker.engine().addImage('agents', { programs: [codex] });
    const { stdout } = await docker.installation().cli(['doctor', '--image', 'agents']);
    expect(stdout).toMatch(/ok +claude-code +not in agents\nwarning +codex +\d\S+ has not been tested/);
  });
});

test('with no engine, doctor and a run name the fix and the other sandbox', async () => {
  const zombie = new Installation();
  const env = { ZOMBIE_SANDBOX: 'docker', DOCKER_HOST: `unix://${scratch()}/absent.sock` };
  const fix = expect.stringMatching(/cannot be reached.*absent.sock[^]*start docker[^]*ZOMBIE_SANDBOX=local/);
  expect(await sandboxFinding(zombie, env)).toMatchObject({ status: 'problem', detail: fix });
  expect(await zombie.json(['run', '--check', '--repo', createRepo()], { env })).toMatchObject({
    failure_label: 'sandbox_unavailable',
    failure_message: fix,
  });
});

test('the local sandbox refuses a run that names an image before any model call, unless it was chosen', async () => {
  const zombie = new Installation();
  const model = await zombie.model(() => say('Done.'));
  const repo = createRepo({
    '.zombie.yaml': 'sandbox: { image: a }\ngate_loop: { gates: [{ name: a, command: ls }] }',
  });
  const { record } = await zombie.run(repo);
  expect(record.failure_label).toBe('sandbox_unavailable');
  expect(record.failure_message).toContain('cannot apply sandbox.image. Set ZOMBIE_SANDBOX=docker');
  expect(model.exchanges).toEqual([]);
  const env = { ZOMBIE_SANDBOX: 'local' };
  expect((await zombie.json(['run', '--check', '--repo', repo], { env })).status).toBe('COMPLETED');
});
