import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { jobs, readPayload, type Workspace } from '@zombie/contracts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startTestEngine } from '../../../../../libs/adapters/sandbox/src/docker/test-engine';
import { sandbox as local } from '../../../../../libs/adapters/sandbox/src/test-support';
import { cleanEnv, folderBlobs, makeRepo, uploadBase } from '../../../../../libs/repo/checkout/src/test-support';
import { mountSmallDisk, withoutMounts } from '../../../../../test/support/small-disk';
import { JobRunner } from '../job-runner';

const { signal } = new AbortController();
const FILES = { Makefile: 'lint test build:\n\t@true\n', '.gitignore': 'out\n' };
const STOPPED = /passed the disk limit: commands may add \d+ MiB or \d+ files/;
const ONE_FILE = 'mkdir -p out; yes >out/log';
const MANY_FILES = 'mkdir -p out; i=0; while :; do : >out/$((i += 1)); done 2>/dev/null';

describe.skipIf(withoutMounts).each(['local', 'docker'])('on a small disk, in the %s sandbox', (kind) => {
  async function open() {
    const disk = mountSmallDisk();
    // An engine sees only the disks that were mounted before it started.
    const engine = kind === 'docker' ? await startTestEngine() : undefined;
    onTestFinished(() => engine?.stop());
    const sandbox = engine?.sandbox ?? local;
    mkdirSync(join(disk.path, 'blobs'));
    const [blobs, onWait] = [folderBlobs(join(disk.path, 'blobs')), vi.fn()];
    const root = join(disk.path, 'checkouts');
    const jobRunner = new JobRunner({
      root,
      blobs,
      sandbox: () => Promise.resolve(sandbox),
      hostEnv: cleanEnv,
      onWait,
    });
    const start = async (setup: string | null = null) => {
      const workspace: Workspace = {
        run: `run_${randomBytes(10).toString('hex')}`,
        base: await uploadBase(makeRepo(FILES), blobs),
        plan: { setup, env: {}, memory_bytes: 2 ** 30, gates: [] },
        snapshot: null,
      };
      return {
        workspace,
        ...(await jobRunner.inSandbox.setup({ workspace }, signal)),
        async shell(command: string) {
          const call = { name: 'shell', input: { command } } as const;
          const result = jobs.tool.output.parse(
            await jobRunner.inSandbox.tool({ workspace, call, max_bytes: 1000 }, signal),
          );
          workspace.snapshot = result.snapshot ?? workspace.snapshot;
          return readPayload(blobs, result.output);
        },
        gate: (command: string) =>
          jobRunner.inSandbox.gate(
            { workspace, gate: { name: 'test', command, max_repair_loops: 0, timeout_ms: 60_000 } },
            signal,
          ),
      };
    };
    const expectReserve = () => {
      expect(disk.free().mib).toBeGreaterThan(16);
      expect(disk.free().files).toBeGreaterThan(600);
    };
    return { disk, start, expectReserve, onWait };
  }

  test('a greedy command is stopped and can clean up, while its neighbour works on', async () => {
    const { start, expectReserve } = await open();
    const [hog, good] = [await start(), await start()];
    const neighbour = good.shell(
      'mkdir out; for i in 1 2 3 4 5 6; do head -c 1000000 /dev/zero >out/$i; sleep 0.2; done',
    );
    expect(await hog.shell(`echo >kept; ${ONE_FILE}`)).toMatch(STOPPED);
    expectReserve();
    expect(await neighbour).toBe('Exit code: 0');
    expect(await good.gate('head -c 10000000 /dev/zero >big')).toMatchObject({ outcome: 'PASS' });
    expect(await hog.shell('rm out/log && cat kept')).toMatch(/^Exit code: 0/);
    expect(await hog.shell('fallocate -l 100M out/big')).toMatch(/no file be larger than \d+ MiB/);
    expect(await hog.shell('exec 3>gone; rm gone; yes >&3; sleep 100')).toMatch(STOPPED);
    expect(await hog.shell(MANY_FILES)).toMatch(STOPPED);
    expectReserve();
    expect(await hog.shell('for i in $(seq 40); do fallocate -l 10M ~/$i; done')).toMatch(STOPPED);
    expectReserve();
    expect(await hog.shell('rm -rf out ~/*; cat kept')).toMatch(/^Exit code: 0/);
    expect(hog.workspace.snapshot?.files).toEqual(['kept']);
  });

  test('slow growth is stopped too, and what is recorded of it leaves the reserve', async () => {
    const { start, expectReserve } = await open();
    const hog = await start();
    const results = [];
    for (let call = 0; call < 7; call++) {
      results.push(await hog.shell(`head -c 12000000 /dev/urandom >data${call}`));
      expectReserve();
    }
    expect(results[0]).toBe('Exit code: 0');
    expect(results.join('\n')).toMatch(STOPPED);
  });

  test('a greedy set-up or gate fails, and says why', async () => {
    const { start, expectReserve } = await open();
    expect((await start(ONE_FILE)).refusal).toEqual({ label: 'setup_failed', message: expect.stringMatching(STOPPED) });
    const run = await start();
    for (const command of [ONE_FILE, MANY_FILES]) {
      expect(await run.gate(command)).toMatchObject({ outcome: 'FAIL', problem: expect.stringMatching(STOPPED) });
      expectReserve();
    }
    expect(await run.gate('true')).toMatchObject({ outcome: 'PASS' });
  });

  test('tools and gates wait for a disk that someone else has filled', async () => {
    const { disk, start, onWait } = await open();
    const [first, second] = [await start(), await start()];
    await first.shell('mkdir out; echo cached >out/x');
    const late = await start();
    disk.fill();
    const waiting = Promise.all([first.shell('cat out/x'), second.gate('echo >x'), late.shell('echo >x')]);
    await vi.waitFor(() => expect(onWait).toHaveBeenCalledTimes(3), { timeout: 30_000 });
    disk.clear();
    expect(await waiting).toMatchObject([expect.stringContaining('cached'), { outcome: 'PASS' }, 'Exit code: 0']);
  });
});
