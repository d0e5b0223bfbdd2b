import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useEngine, withoutDocker } from '../support/docker';
import { Installation } from '../support/installation';
import { eventually, processesNaming } from '../support/processes';
import { createRepo } from '../support/repo';

describe('the local sandbox', () => endings(() => new Installation()));

describe.skipIf(withoutDocker)('the Docker sandbox', () => {
  const docker = useEngine();
  endings(docker.installation, docker.containers);
});

const repoWith = (gates: object[]) =>
  createRepo({ '.zombie.yaml': JSON.stringify({ sandbox: { memory: '128m' }, gate_loop: { gates } }) });

const checkouts = ({ home }: Installation) =>
  readdirSync(join(home, 'checkouts'), { recursive: true, encoding: 'utf8' }).filter((path) => /run_\w+$/.test(path));

function endings(installation: () => Installation, containers?: () => Promise<unknown[]>) {
  test('out of memory, a timeout and a missing program are each reported as what they are', async () => {
    const zombie = installation();
    const repo = repoWith([
      { name: 'memory', command: 'dd if=/dev/zero bs=400M count=1 | sleep 5; exit 0' },
      { name: 'time', command: 'sleep 60', timeout: '1s' },
      { name: 'program', command: 'absent-linter' },
    ]);
    const record = await zombie.json(['run', '--check', '--repo', repo]);
    expect(record.failure_label).toBe('gate_failed');
    expect((await zombie.replay(record.id)).of('gate_finished')).toMatchObject([
      { outcome: 'FAIL', problem: 'The command passed the memory limit of 128 MiB.' },
      { outcome: 'FAIL', problem: 'The command timed out after 1 s.' },
      { outcome: 'FAIL', problem: expect.stringContaining('The program absent-linter was not found') },
    ]);
  });

  test("a kill in mid-gate leaves nothing, and does not touch another installation's gate", async () => {
    const inGate = async () => {
      const [zombie, sleep] = [installation(), `sleep 600.${randomInt(1e9, 2e9)}`];
      const repo = repoWith([{ name: 'test', command: `setsid ${sleep} & ${sleep}` }]);
      const command = zombie.start(['run', '--check', '--repo', repo]);
      await eventually(() => expect(processesNaming(sleep)).toHaveLength(2));
      return { zombie, sleep, command };
    };
    const [killed, other] = await Promise.all([inGate(), inGate()]);
    const [run] = checkouts(killed.zombie).map((path) => path.slice(path.indexOf('run_')));

    await killed.command.kill('SIGKILL');
    await eventually(() => expect([killed.sleep, killed.zombie.home].flatMap(processesNaming)).toEqual([]));
    if (containers) await eventually(async () => expect(await containers()).toHaveLength(1));
    expect((await killed.zombie.json(['run', 'cancel', run!])).status).toBe('CANCELLED');

    expect(checkouts(killed.zombie)).toEqual([]);
    expect(processesNaming(killed.sleep)).toEqual([]);
    expect(processesNaming(other.sleep)).toHaveLength(2);
    expect(checkouts(other.zombie)).toHaveLength(1);
    await other.command.kill('SIGTERM');
    expect([processesNaming(other.sleep), checkouts(other.zombie)]).toEqual([[], []]);
    if (containers) expect(await containers()).toEqual([]);
  });
}
