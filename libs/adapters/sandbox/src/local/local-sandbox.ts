import { messageOf, type Pin } from '@zombie/contracts';
import { accounts, BASHES, ENV, networkEnv, notRun, SCRIPT, START, startScript, USER } from '../inside';
import { OWN_BIN, ripgrepMounts } from '../ripgrep';
import { pidsOf, REPO, SandboxUnavailable, type Command, type Sandbox, type SandboxConfig } from '../sandbox';
import { hostDisk } from './disk';
import { hostOf, type HostMachine } from './host';
import { hostMounts, type Mount } from './mounts';
import { locateProgram } from './programs';
import { chooseRegistries } from './registries';
import { runMounts } from './run-mounts';
import { FIRST_INPUT_FD, type Launch, STARTED_FD, supervise } from './supervise';
import { chooseToolchains } from './toolchains';
import { installationsOf, switchedTo } from './versions';

/** Never root inside: tar and npm would try to change owners, and PostgreSQL would refuse to run. */
const UID = 1000;
const HOSTS = `127.0.0.1 localhost ${USER}\n::1 localhost\n`;
/** How long one look at the host's toolchains and settings serves. */
const VIEW_MS = 2000;

interface View {
  mounts: Mount[];
  env: Record<string, string>;
  proxyEnv: Record<string, string>;
  homeFiles: Record<string, string>;
  shell: string;
}

/** A sandbox of bubblewrap (`program`). `hidden` folders never show, apart from a command's own folders in them. */
export function localSandbox(options: {
  program: string;
  hostEnv: NodeJS.ProcessEnv;
  hidden: readonly string[];
  /** The user asked for this sandbox, and so for the machine's toolchains in place of any image. */
  isChosen?: boolean;
}): Sandbox {
  const { program } = options;
  const host = hostOf(options.hostEnv, options.hidden);
  let last: { view: View; at: number; key: string } | undefined;
  const currentView = (pins: readonly Pin[] = []): View => {
    // A hidden folder that has appeared since must be covered at once.
    const key = JSON.stringify([host.hidden.map((folder) => hostDisk.real(folder)), pins]);
    if (last?.key !== key || performance.now() - last.at > VIEW_MS) {
      last = { view: viewOf(host, pins), at: performance.now(), key };
    }
    return last.view;
  };
  return {
    installed: (tool) => installationsOf(host, tool).map(({ version }) => version),
    locate: (name) => locateProgram(host, name),
    async run(config, command) {
      const result = notRun(config, command);
      if (result) return result;
      if (!options.isChosen) refuseDockerSettings(config);
      const own = await runMounts(host, config).catch((error) => {
        throw new SandboxUnavailable(`The sandbox could not start: ${messageOf(error)}`);
      });
      const view = currentView(config.pins);
      return supervise(
        launchOf(program, [...view.mounts, ...own, ...files(view, config, command)], config, command),
        command,
      );
    },
  };
}

/** A gate that passed with the machine's toolchains would say nothing about the image that the user named. */
function refuseDockerSettings({ image, cpus }: SandboxConfig): void {
  const names = [...(image ? ['sandbox.image'] : []), ...(cpus ? ['sandbox.cpus'] : [])].join(' and ');
  if (!names) return;
  throw new SandboxUnavailable(
    `The local sandbox cannot apply ${names}. Set ZOMBIE_SANDBOX=docker, or ZOMBIE_SANDBOX=local to go without.`,
  );
}

function viewOf(host: HostMachine, pins: readonly Pin[]): View {
  const switched = switchedTo(host, pins);
  const [toolchains, registries] = [chooseToolchains(switched.host), chooseRegistries(host)];
  return {
    mounts: [
      ...hostMounts(host, [...toolchains.paths, ...registries.paths], toolchains.scriptFolders),
      ...ripgrepMounts(),
    ],
    env: { ...ENV, ...registries.env, ...toolchains.env, ...switched.env, PATH: `${toolchains.env.PATH}:${OWN_BIN}` },
    proxyEnv: registries.proxyEnv,
    homeFiles: { ...registries.homeFiles, ...toolchains.homeFiles },
    shell: BASHES.find((path) => host.disk.kind(path)) ?? '/bin/sh',
  };
}

function files(view: View, config: SandboxConfig, command: Command): Mount[] {
  const online = command.network === 'host';
  const hosts = (path: string): string => (online ? (hostDisk.text(path) ?? '') : '');
  const env = { ...view.env, ...networkEnv(command, view.proxyEnv), ...config.env };
  return Object.entries({
    [START]: `echo >&${STARTED_FD}; exec ${STARTED_FD}>&-\n${startScript(env, view.homeFiles, command)}`,
    [SCRIPT]: command.script,
    ...accounts(UID, UID, view.shell),
    '/etc/hosts': HOSTS + hosts('/etc/hosts'),
    '/etc/resolv.conf': hosts('/etc/resolv.conf'),
  }).map(([at, text]) => ({ type: 'text', at, text }));
}

function launchOf(program: string, mounts: readonly Mount[], config: SandboxConfig, command: Command): Launch {
  const inputs: string[] = [];
  const input = (text: string): string => `${FIRST_INPUT_FD + inputs.push(text) - 1}`;
  const flagsOf = (mount: Mount): string[] => {
    switch (mount.type) {
      case 'read':
        return ['--ro-bind', mount.from, mount.at];
      case 'write':
        return ['--bind', mount.from, mount.at];
      case 'link':
        return ['--symlink', mount.to, mount.at];
      case 'text':
        return ['--ro-bind-data', input(mount.text), mount.at];
      case 'cover':
        return ['--tmpfs', mount.at];
    }
  };
  const depth = ({ at }: Mount): number => at.split('/').length;
  const scratch = `${Math.ceil(config.memoryBytes / 2)}`;
  const covered = mounts.filter(({ type }) => type === 'cover').map(({ at }) => at);
  const flags = [
    ...['--unshare-all', '--unshare-user', '--disable-userns', '--die-with-parent', '--cap-drop', 'ALL'],
    ...(command.network === 'host' ? ['--share-net'] : []),
    ...['--uid', `${UID}`, '--gid', `${UID}`, '--hostname', USER],
    ...['--proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys', '--dev', '/dev'],
    ...['--size', scratch, '--tmpfs', '/tmp', '--size', scratch, '--tmpfs', '/dev/shm'],
    ...mounts.toSorted((a, b) => depth(a) - depth(b)).flatMap(flagsOf),
    // Each is a tmpfs with no bound.
    ...[...covered, '/dev', '/'].flatMap((at) => ['--remount-ro', at]),
    ...['--chdir', REPO],
    // When the first process ends, the kernel ends all others before bubblewrap reports the exit.
    '--as-pid-1',
  ];
  // With a session of its own, the command's `kill 0` does not reach the watchdog.
  const first = ['/bin/sh', '-c', `setsid /bin/sh ${START}; exit`];
  const args = ['--args', input(flags.map((flag) => `${flag}\0`).join('')), '--', ...first];
  return { program, args, inputs, memoryBytes: config.memoryBytes, pids: pidsOf(config) };
}
