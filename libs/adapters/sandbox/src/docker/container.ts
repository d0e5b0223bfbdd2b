import { existsSync } from 'node:fs';
import type Docker from 'dockerode';
import { START, USER } from '../inside';
import { pidsOf, REPO, SandboxUnavailable, type Command, type SandboxConfig } from '../sandbox';
import { DELEGATE, type EngineInfo } from './engine';
import type { User } from './owner';

export const INIT = '/sandbox/init';
export const STDIN = '/sandbox/stdin';
export const REPORT = '/sandbox/report';

const DEFAULT_CPUS = 4;
/** The engine shares this kernel. */
const HAS_IPV6 = existsSync('/proc/sys/net/ipv6');

/** Prints how often the kernel has enforced each limit. */
export const COUNTERS = `for file in memory.events memory/memory.oom_control pids.events pids/pids.events; do
  [ -r /sys/fs/cgroup/$file ] && while read -r line; do echo "\${file##*/} $line"; done </sys/fs/cgroup/$file
done`;

/**
 * The first process. The container's own input is only a lifeline: the engine closes it when the runtime dies, and the
 * watchdog then kills the command. The kernel's counters are read here, because they go with the container.
 */
export const INIT_SCRIPT = `exec 3<&0 4>${REPORT} 5>&2 2>/dev/null
(trap '' HUP INT QUIT TERM; while read -r _; do :; done <&3; while :; do kill -KILL -1; done) >/dev/null 4>&- 5>&- &
echo started >&4
command -v setsid >/dev/null && set -- setsid
(exec "$@" /bin/sh ${START} <${STDIN} 2>&5 3<&- 4>&- 5>&-)
set -- $?
kill -KILL -1
${COUNTERS} >&4
echo ended >&4
exit $1
`;

export function readReport(text: string): { started: boolean; ended: boolean; passed?: 'memory' | 'pids' } {
  const state = { started: text !== '', ended: /^ended$/m.test(text) };
  if (/^memory\.\w+ oom_kill [1-9]/m.test(text)) return { ...state, passed: 'memory' };
  return /^pids\.events max [1-9]/m.test(text) ? { ...state, passed: 'pids' } : state;
}

function nanoCpus(config: SandboxConfig, info: EngineInfo): number {
  if (info.CpuCfsQuota) return Math.round(Math.min(config.cpus ?? DEFAULT_CPUS, info.NCPU) * 1e9);
  if (config.cpus) throw new SandboxUnavailable(`The Docker engine cannot apply sandbox.cpus.\n${DELEGATE}`);
  return 0;
}

export interface ContainerParts {
  info: EngineInfo;
  image: string;
  user: User;
  labels: Record<string, string>;
  mounts: Docker.MountSettings[];
}

/** It holds no variable and no script, since the engine keeps it on disk and shows it to all its users. */
export function containerFor(
  config: SandboxConfig,
  command: Command,
  parts: ContainerParts,
): Docker.ContainerCreateOptions {
  const { info, user } = parts;
  const scratch = Math.ceil(config.memoryBytes / 2);
  return {
    Image: parts.image,
    Entrypoint: ['/bin/sh', INIT],
    Cmd: [],
    Healthcheck: { Test: ['NONE'] },
    User: `${user.uid}:${user.gid}`,
    Hostname: USER,
    WorkingDir: REPO,
    Labels: parts.labels,
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    HostConfig: {
      AutoRemove: true,
      Init: false,
      LogConfig: { Type: 'none', Config: {} },
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges'],
      ReadonlyRootfs: true,
      NetworkMode: command.network === 'host' ? 'host' : 'none',
      // Engines before 26 leave a container with no ::1.
      ...(command.network !== 'host' && HAS_IPV6 && { Sysctls: { 'net.ipv6.conf.lo.disable_ipv6': '0' } }),
      ExtraHosts: [`${USER}:127.0.0.1`],
      IpcMode: 'private',
      // With ids remapped, no user inside could write the checkout.
      ...(info.SecurityOptions?.includes('name=userns') && { UsernsMode: 'host' }),
      ...(info.CgroupVersion === '2' && { CgroupnsMode: 'private' }),
      Memory: config.memoryBytes,
      MemorySwap: config.memoryBytes,
      PidsLimit: pidsOf(config),
      NanoCpus: nanoCpus(config, info),
      ShmSize: scratch,
      Tmpfs: { '/tmp': `exec,mode=1777,size=${scratch}` },
      Mounts: parts.mounts,
    },
  };
}
