import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { quote } from './quote';
import { HOME, type Command, type Finished, type SandboxConfig } from './sandbox';

// What a command finds inside, whichever sandbox it is.

export const USER = 'sandbox';
export const START = '/sandbox/start';
/** As a file, a script has no limit of length. */
export const SCRIPT = '/sandbox/command';
/** Which of the machine's settings $HOME has been given. */
const WRITTEN = join(HOME, '.sandbox-settings');
export const HOME_BINS = ['.local/bin', '.cargo/bin', 'go/bin'].map((folder) => join(HOME, folder));
export const BASHES = ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash'];

export const ENV = {
  HOME,
  USER,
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
  // For this, .NET makes an empty file of 2 TB in memory, which the disk limit would refuse.
  DOTNET_EnableWriteXorExecute: '0',
};

/** With no network, installers use what set-up cached and fail at once on the rest, where they would retry for minutes. */
const OFFLINE_ENV = {
  npm_config_prefer_offline: 'true',
  npm_config_fetch_retries: '0',
  npm_config_audit: 'false',
  PIP_RETRIES: '0',
  CARGO_NET_RETRY: '0',
};

export const networkEnv = ({ network = 'none' }: Command, proxyEnv: Record<string, string>): Record<string, string> =>
  ({ none: OFFLINE_ENV, setup: {}, host: proxyEnv })[network];

/** Java takes the home folder from here, not from $HOME. */
export const accounts = (uid: number, gid: number, shell: string): Record<string, string> => ({
  '/etc/passwd': `${uid ? 'root:x:0:0::/root:/bin/sh\n' : ''}${USER}:x:${uid}:${gid}::${HOME}:${shell}\n`,
  '/etc/group': `${gid ? 'root:x:0:\n' : ''}${USER}:x:${gid}:\n`,
});

/**
 * A command's own changes to a settings file last until the machine's settings for that file change, since $HOME may be
 * kept for long. It is written from inside, where a link that an earlier command left leads nowhere that matters.
 */
function settingsScript(homeFiles: Record<string, string>): string[] {
  const files = Object.entries(homeFiles).map(([name, text]) => ({
    name,
    text,
    stamp: ` ${name}=${createHash('sha256').update(text).digest('hex').slice(0, 16)} `,
  }));
  const stamps = quote(files.flatMap(({ text, stamp }) => (text ? [stamp] : [])).join(''));
  return [
    `{ written=; IFS= read -r written < ${WRITTEN}`,
    ...files.map(({ name, text, stamp }) => {
      const path = quote(join(HOME, name));
      if (!text) return `case $written in *${quote(` ${name}=`)}*) rm -f ${path};; esac`;
      const write = `mkdir -p ${quote(dirname(join(HOME, name)))} && printf %s ${quote(text)} > ${path}`;
      return `case $written in *${quote(stamp)}*) [ -e ${path} ];; *) false;; esac || { ${write}; }`;
    }),
    `[ "$written" = ${stamps} ] || echo ${stamps} > ${WRITTEN}; } 2>/dev/null`,
  ];
}

/** The text of START, which becomes SCRIPT under bash if there is one, else sh. */
export function startScript(
  env: Record<string, string>,
  homeFiles: Record<string, string>,
  { fileBytes }: Command,
): string {
  // An argument shows in the host's process list. Only registry settings, such as a scope's, have names that sh refuses.
  const pairs = (plain: boolean): string[] =>
    Object.entries(env)
      .filter(([name]) => /^[a-z_]\w*$/i.test(name) === plain)
      .map(([name, value]) => quote(`${name}=${value}`));
  const odd = pairs(false);
  return [
    // If memory runs short, the kernel ends the command, and not what watches it.
    '{ echo 1000 > /proc/self/oom_score_adj; } 2>/dev/null',
    'ulimit -c 0',
    // It fails where the runtime's own limit is lower.
    ...(fileBytes ? [`ulimit -f ${Math.ceil(fileBytes / 512)} 2>/dev/null`] : []),
    ...settingsScript(homeFiles),
    'set -- /bin/sh',
    ...BASHES.toReversed().map((path) => `[ -x ${path} ] && set -- ${path}`),
    ...pairs(true).map((pair) => `command export ${pair}`),
    `exec ${odd.length > 0 ? `/usr/bin/env ${odd.join(' ')} ` : ''}"$1" ${SCRIPT}\n`,
  ].join('\n');
}

const unrun = (result: Pick<Finished, 'exitCode'> & Partial<Finished>): Finished => ({
  stdout: Buffer.alloc(0),
  stderr: Buffer.alloc(0),
  durationMs: 0,
  ...result,
});

/** The result of a command that must not start. */
export function notRun(config: SandboxConfig, command: Command): Finished | undefined {
  if (command.signal?.aborted) return unrun({ exitCode: null, stopped: 'aborted' });
  if (![command.script, ...Object.entries(config.env).flat()].some((text) => text.includes('\0'))) return undefined;
  const stderr = Buffer.from('Not run: a command and its environment cannot hold a NUL character.\n');
  return unrun({ exitCode: 126, stderr });
}
