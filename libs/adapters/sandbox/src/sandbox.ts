import type { Socket } from 'node:net';
import type { Pin, PinnedTool, RepoService, Space } from '@zombie/contracts';

/** Host folders. `checkout` is /repo inside, `home` is the writable $HOME, `gitDir` is read-only. */
export interface SandboxConfig {
  checkout: string;
  home: string;
  gitDir: string;
  /** The checkout has a .git folder of its own, which commands may write. */
  ownsGit?: boolean;
  /** More host files and folders, each at its own path. */
  readOnly?: readonly string[];
  /** A host folder that shows at SESSION, read-only. */
  session?: string;
  env: Readonly<Record<string, string>>;
  memoryBytes: number;
  /** The Docker sandbox's image. */
  image?: string;
  cpus?: number;
  /** Processes and threads together. */
  pids?: number;
  /** What shell calls, gates and a second set-up may reach, and what is started for the first two. */
  allow?: readonly string[];
  services?: readonly RepoService[];
  /** Takes the connections to a port of the sandbox's loopback, whose URL is in SANDBOX_GATEWAY. */
  gateway?: (socket: Socket) => void;
  /** The local sandbox switches to the versions that these use. */
  pins?: readonly Pin[];
}

export interface Command {
  script: string;
  stdin?: Uint8Array;
  timeoutMs: number;
  /** Only `host` shares the machine's network. With `setup`, installers are not told to work offline. */
  network?: 'none' | 'setup' | 'host';
  /** No file grows larger. A program that tries gets SIGXFSZ. */
  fileBytes?: number;
  signal?: AbortSignal;
  /** For a sandbox that lasts: it is the agent's own, so it has the repo's services and may leave processes. */
  shell?: 'foreground' | 'background';
  /** While this holds, its memory is measured less often. */
  isIdle?: () => boolean;
}

export interface Finished {
  /** Null when the command was stopped. */
  exitCode: number | null;
  stopped?: 'timeout' | 'memory' | 'pids' | 'disk' | 'disk_full' | 'aborted' | 'lost';
  /** What its commands may add to the disk, when it was stopped for that. */
  diskLimit?: Space;
  stdout: Buffer;
  stderr: Buffer;
  durationMs: number;
}

/** A program of the host's. */
export interface Located {
  /** What to run inside. */
  path: string;
  /** What the sandbox's config must show for that. */
  readOnly: string[];
  /** For a Node script: the user's own Node, to run it with. The one on PATH inside is the one that the repo pins. */
  interpreter?: string;
}

export interface Sandbox {
  /** Of one that watches over a checkout's commands: the sandbox beneath it, for commands in other folders. */
  backEnd?: Sandbox;
  /** The versions of a tool that `pins` can switch it to. */
  installed?(tool: PinnedTool): string[];
  /** Of the local sandbox: finds a program on the host's PATH or by an absolute path, and runs nothing. */
  locate?(name: string): Located | undefined;
  /** Leaves no process behind, unless it is a `LastingSandbox`. Throws `SandboxUnavailable` when the sandbox itself cannot start. */
  run(config: SandboxConfig, command: Command): Promise<Finished>;
}

export class SandboxUnavailable extends Error {
  override readonly name = 'SandboxUnavailable';
}

/** The same paths in every sandbox, so that what set-up built still works in another checkout. */
export const REPO = '/repo';
export const HOME = '/sandbox/home';
export const SESSION = '/sandbox/session';

export const pidsOf = (config: SandboxConfig): number => config.pids ?? 4096;

/** A longer delay would make a timer fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Why a command was stopped, to follow "it". */
export function whyStopped(
  { stopped = 'aborted', diskLimit }: Finished,
  config: SandboxConfig,
  timeoutMs: number,
): string {
  switch (stopped) {
    case 'timeout':
      return `timed out after ${timeoutMs / 1000} s`;
    case 'memory':
      return `passed the memory limit of ${Math.round(config.memoryBytes / 2 ** 20)} MiB`;
    case 'pids':
      return `passed the limit of ${pidsOf(config)} processes and threads`;
    case 'disk': {
      const { bytes = 0, files = 0 } = diskLimit ?? {};
      const count = files < 2 ** 32 ? ` or ${Math.floor(files)} files` : '';
      return `passed the disk limit: commands may add ${Math.floor(bytes / 2 ** 20)} MiB${count} to ${REPO} and $HOME`;
    }
    case 'disk_full':
      return "could not go on, since the machine's disk was nearly full";
    case 'lost':
      return 'ended with the whole sandbox';
    case 'aborted':
      return 'was cancelled';
  }
}
