import { chmod, mkdtemp, open, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type Docker from 'dockerode';
import { notRun } from '../inside';
import { hostOf, type HostMachine } from '../local/host';
import type { RunMount } from '../local/mounts';
import { runMounts } from '../local/run-mounts';
import { copiedRipgrepMounts } from '../ripgrep';
import { SandboxUnavailable, type Command, type Finished, type Sandbox, type SandboxConfig } from '../sandbox';
import { containerFor, readReport, REPORT } from './container';
import { contentsFor } from './contents';
import { connect, ELSEWHERE, type Engine, engineMessage } from './engine';
import { DEFAULT_IMAGE, findImage, type Image, pullImage } from './image';
import { type Labels, labelsFor, removeLeftovers } from './leftovers';
import { admit, userFor } from './owner';
import { supervise } from './supervise';

/** A command can write to the report too, so no more is read. */
const REPORT_BYTES = 4096;

export interface DockerSandbox extends Sandbox {
  /** Connects, and removes what this installation's dead processes left. `run` does so too. */
  open(): Promise<Engine>;
}

/** One fresh container for each command. `dataFolder` tells installations apart, and `say` hears of pulls. */
export function dockerSandbox(options: {
  hostEnv: NodeJS.ProcessEnv;
  dataFolder: string;
  say?: (line: string) => void;
}): DockerSandbox {
  const host = hostOf(options.hostEnv, [options.dataFolder]);
  const labels = labelsFor(resolve(options.dataFolder));
  let opened: Promise<Engine> | undefined;
  let programs: RunMount[] = [];
  const openOnce = (): Promise<Engine> =>
    (opened ??= connect(options.hostEnv).then(async (engine) => {
      await removeLeftovers(engine.docker, labels);
      programs = await copiedRipgrepMounts(resolve(options.dataFolder, 'sandbox-bin'));
      return engine;
    })).catch((error: unknown) => {
      opened = undefined;
      throw error;
    });
  return {
    open: openOnce,
    async run(config, command) {
      const result = notRun(config, command);
      if (result) return result;
      const name = config.image ?? DEFAULT_IMAGE;
      try {
        const engine = await openOnce();
        let image = await findImage(engine.docker, name);
        if (!image) options.say?.(`Pulling the image ${name}. This happens once.`);
        image ??= await pullImage(engine.docker, name, command.signal);
        return await runContainer(config, command, { engine, image, host, labels, programs });
      } catch (error) {
        // The engine may come back as another one, or with this process's containers still there.
        opened = undefined;
        const aborted = notRun(config, command);
        if (aborted) return aborted;
        throw error instanceof SandboxUnavailable ? error : new SandboxUnavailable(explain(error, name));
      }
    },
  };
}

function explain(error: unknown, image: string): string {
  const message = engineMessage(error);
  if (/bind source path does not exist|mounts denied/i.test(message)) return `${message}\n${ELSEWHERE}`;
  if (/exec: \\?"\/bin\/sh/.test(message))
    return `The image ${image} has no /bin/sh. Name one with a shell in sandbox.image.`;
  return `The Docker sandbox could not run a command: ${message}`;
}

async function runContainer(
  config: SandboxConfig,
  command: Command,
  {
    engine,
    image,
    host,
    labels,
    programs,
  }: { engine: Engine; image: Image; host: HostMachine; labels: Labels; programs: RunMount[] },
): Promise<Finished> {
  const { docker, info } = engine;
  const user = userFor(info, { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 });
  const own = await runMounts(host, config);
  await admit(user, config, [...new Set(own.flatMap((mount) => (mount.type === 'read' ? [mount.from] : [])))]);
  // Beside the checkout, it is where the engine can see it, and goes with the run's folder if the runtime is killed.
  const folder = await mkdtemp(`${resolve(config.home)}-command-`);
  try {
    let count = 0;
    const file = async (content: string | Uint8Array, mode = 0o644): Promise<string> => {
      const path = join(folder, `${count++}`);
      await writeFile(path, content);
      await chmod(path, mode);
      return path;
    };
    const report = await file('', 0o666);
    // What was cached under another image of this name is told apart by it.
    const imageEnv = { ...image.env, SANDBOX_IMAGE_ID: image.id };
    const contents = Object.entries(contentsFor(config, command, { host, user, imageEnv }));
    const mounts = await Promise.all([
      Promise.resolve(bind(report, REPORT, false)),
      ...[...own, ...programs].map((mount) => mountOf(mount, file)),
      ...contents.map(async ([at, content]) => bind(await file(content), at)),
    ]);
    const options = containerFor(config, command, { info, image: image.id, user, labels, mounts });
    return judge(await supervise(docker, options, command), await headOf(report));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const bind = (Source: string, Target: string, ReadOnly = true): Docker.MountSettings => ({
  Type: 'bind',
  Source,
  Target,
  ReadOnly,
});

async function mountOf(mount: RunMount, file: (text: string) => Promise<string>): Promise<Docker.MountSettings> {
  if (mount.type === 'cover') return { Type: 'tmpfs', Source: '', Target: mount.at, ReadOnly: true };
  return mount.type === 'text'
    ? bind(await file(mount.text), mount.at)
    : bind(mount.from, mount.at, mount.type === 'read');
}

async function headOf(path: string): Promise<string> {
  await chmod(path, 0o600);
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(REPORT_BYTES)).finally(() => file.close());
  return buffer.toString('latin1', 0, bytesRead);
}

function judge(done: Finished, report: string): Finished {
  const { started, ended, passed } = readReport(report);
  if (done.stopped) return done;
  if (passed) return { ...done, exitCode: null, stopped: passed };
  if (!started) throw new SandboxUnavailable(`The sandbox could not start: ${done.stderr.toString().trim()}`);
  if (!ended) throw new SandboxUnavailable('The sandbox was ended from outside.');
  return done;
}
