import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { messageOf } from '@zombie/contracts';
import { quote } from '../quote';
import { type Command, type Finished, HOME, REPO, type Sandbox, SandboxUnavailable, type Site } from '../sandbox';
import { hostDisk } from './disk';
import type { Host } from './host';
import { hostMounts, type Mount } from './mounts';
import { chooseRegistries } from './registries';
import { siteMounts } from './site-mounts';
import { FIRST_INPUT_FD, type Launch, STARTED_FD, supervise } from './supervise';
import { chooseToolchains } from './toolchains';

const START = '/sandbox/start';
const SCRIPT = '/sandbox/command';
/** Never root inside: tar and npm would try to change owners, and PostgreSQL would refuse to run. */
const USER = { name: 'sandbox', id: '1000' };
const HOSTS = `127.0.0.1 localhost ${USER.name}\n::1 localhost\n`;
/** How long one look at the host's toolchains and settings serves. */
const VIEW_MS = 2000;

const ENV = {
  HOME,
  USER: USER.name,
  LANG: 'C.UTF-8',
  TERM: 'dumb',
  CI: 'true',
  PAGER: 'cat',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  NO_UPDATE_NOTIFIER: '1',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  COREPACK_ENABLE_AUTO_PIN: '0',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  PIP_NO_INPUT: '1',
};

/** With no network, installers use what set-up cached and fail at once on the rest, where they would retry for minutes. */
const OFFLINE_ENV = {
  npm_config_prefer_offline: 'true',
  npm_config_fetch_retries: '0',
  npm_config_audit: 'false',
  PIP_RETRIES: '0',
  CARGO_NET_RETRY: '0',
};

interface View {
  mounts: Mount[];
  env: Record<string, string>;
  proxyEnv: Record<string, string>;
  homeFiles: Record<string, string>;
  shell: string;
}

/** A sandbox of bubblewrap (`program`). `hidden` folders never show, apart from a site's own folders in them. */
export function localSandbox(options: {
  program: string;
  hostEnv: NodeJS.ProcessEnv;
  hidden: readonly string[];
}): Sandbox {
  const { program, hostEnv: env } = options;
  const home = resolve(env.HOME && isAbsolute(env.HOME) ? env.HOME : homedir());
  const host: Host = { env, home, hidden: options.hidden.map((folder) => resolve(folder)), disk: hostDisk };
  let last: { view: View; at: number; hidden: string } | undefined;
  const currentView = (): View => {
    // A hidden folder that has appeared since must be covered at once.
    const hidden = host.hidden.map((folder) => hostDisk.real(folder)).join();
    if (last?.hidden !== hidden || performance.now() - last.at > VIEW_MS) {
      last = { view: viewOf(host), at: performance.now(), hidden };
    }
    return last.view;
  };
  return {
    async run(site, command) {
      if (command.signal?.aborted) return unrun({ exitCode: null, stopped: 'aborted' });
      if ([command.script, ...Object.entries(site.env).flat()].some((text) => text.includes('\0'))) {
        const stderr = Buffer.from('Not run: a command and its environment cannot hold a NUL character.\n');
        return unrun({ exitCode: 126, stderr });
      }
      const own = await siteMounts(host, site).catch((error) => {
        throw new SandboxUnavailable(`The sandbox could not start: ${messageOf(error)}`);
      });
      const view = currentView();
      return supervise(
        launchOf(program, [...view.mounts, ...own, ...files(view, site, command)], site, command),
        command,
      );
    },
  };
}

function unrun(result: Pick<Finished, 'exitCode'> & Partial<Finished>): Finished {
  return { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0), durationMs: 0, ...result };
}

function viewOf(host: Host): View {
  const [toolchains, registries] = [chooseToolchains(host), chooseRegistries(host)];
  return {
    mounts: hostMounts(host, [...toolchains.paths, ...registries.paths], toolchains.scriptFolders),
    env: { ...ENV, ...registries.env, ...toolchains.env },
    proxyEnv: registries.proxyEnv,
    homeFiles: { ...registries.homeFiles, ...toolchains.homeFiles },
    shell: ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash'].find((path) => host.disk.kind(path)) ?? '/bin/sh',
  };
}

function files(view: View, site: Site, command: Command): Mount[] {
  const online = command.network === 'setup';
  const hosts = (path: string): string => (online ? (hostDisk.text(path) ?? '') : '');
  const env = { ...view.env, ...(online ? view.proxyEnv : OFFLINE_ENV), ...site.env };
  // Written from inside, where a link that an earlier command left in $HOME leads nowhere that matters.
  const homeFiles = Object.entries(view.homeFiles)
    .filter(([, text]) => text)
    .map(([name, text]) => {
      const [path, folder] = [quote(join(HOME, name)), quote(dirname(join(HOME, name)))];
      return `[ -e ${path} ] || { mkdir -p ${folder} && printf %s ${quote(text)} > ${path}; } 2>/dev/null`;
    });
  const start = [
    `echo >&${STARTED_FD}; exec ${STARTED_FD}>&-`,
    // If the machine runs short before the limit is seen, the kernel ends the command and not the runtime.
    '{ echo 1000 > /proc/self/oom_score_adj; } 2>/dev/null',
    'ulimit -c 0',
    ...homeFiles,
    `exec env -i -- ${Object.entries(env)
      .map(([name, value]) => quote(`${name}=${value}`))
      .join(' ')} ${view.shell} ${SCRIPT}`,
  ];
  return Object.entries({
    [START]: `${start.join('\n')}\n`,
    // As a file, a script has no limit of length.
    [SCRIPT]: command.script,
    // Java takes the home folder from here, not from $HOME.
    '/etc/passwd': `root:x:0:0::/root:/bin/sh\n${USER.name}:x:${USER.id}:${USER.id}::${HOME}:${view.shell}\n`,
    '/etc/group': `root:x:0:\n${USER.name}:x:${USER.id}:\n`,
    '/etc/hosts': HOSTS + hosts('/etc/hosts'),
    '/etc/resolv.conf': hosts('/etc/resolv.conf'),
  }).map(([at, text]) => ({ type: 'text', at, text }));
}

function launchOf(program: string, mounts: readonly Mount[], site: Site, command: Command): Launch {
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
  const scratch = `${Math.ceil(site.memoryBytes / 2)}`;
  const covered = mounts.filter(({ type }) => type === 'cover').map(({ at }) => at);
  const flags = [
    ...['--unshare-all', '--unshare-user', '--disable-userns', '--die-with-parent', '--cap-drop', 'ALL'],
    ...(command.network === 'setup' ? ['--share-net'] : []),
    ...['--uid', USER.id, '--gid', USER.id, '--hostname', USER.name],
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
  return { program, args, inputs, memoryBytes: site.memoryBytes };
}
