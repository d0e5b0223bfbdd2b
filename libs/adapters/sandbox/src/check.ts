import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '@zombie/contracts';
import { runAside } from './aside';
import { hostDisk } from './local/disk';
import type { Sandbox } from './sandbox';

export interface Machine {
  inContainer: boolean;
  /** A value under /proc/sys, if the kernel has it. */
  setting(name: string): string | undefined;
}

/** Runs a command that does nothing, in folders beneath `parent`. Rejects if it fails. */
export async function tryCommand(sandbox: Sandbox, parent: string): Promise<void> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const { exitCode, stopped, stderr } = await runAside(sandbox, join(parent, 'zombie-check-'), 'true');
  if (exitCode === 0) return;
  const ending = stopped ?? `exit code ${exitCode}`;
  throw new Error(`The sandbox could not run a command (${ending}). ${stderr.toString()}`.trim());
}

/** Why the local sandbox cannot start on this machine and the fix, or undefined if it can. */
export async function checkSandbox(sandbox: Sandbox): Promise<string | undefined> {
  try {
    await tryCommand(sandbox, tmpdir());
    return undefined;
  } catch (error) {
    const fix = fixFor(messageOf(error), {
      inContainer: ['/.dockerenv', '/run/.containerenv', '/run/secrets/kubernetes.io'].some(existsSync),
      setting: (name) => hostDisk.text(`/proc/sys/${name.replaceAll('.', '/')}`)?.trim(),
    });
    return `${messageOf(error)}\n${fix}`;
  }
}

export function fixFor(error: string, machine: Machine): string {
  if (/setsid/.test(error)) return 'Install setsid, which is in the package util-linux.';
  if (/not found|Unknown option|setuid/.test(error)) return 'Install bubblewrap 0.8 or newer, without setuid.';
  if (machine.setting('user.max_user_namespaces') === '0') {
    return 'User namespaces are off. Turn them on: sudo sysctl -w user.max_user_namespaces=15000';
  }
  if (machine.setting('kernel.unprivileged_userns_clone') === '0') {
    return 'User namespaces are off for ordinary users. Turn them on: sudo sysctl -w kernel.unprivileged_userns_clone=1';
  }
  const container =
    'This is a container, which must allow namespaces. Start it with --security-opt seccomp=unconfined ' +
    '--security-opt apparmor=unconfined --security-opt systempaths=unconfined, or run on the host.';
  const appArmor =
    'AppArmor restricts user namespaces, as on Ubuntu and its hosted CI runners. Give bubblewrap a profile with the rule "userns,", ' +
    'or lift the restriction on the host: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0';
  const fixes = [
    ...(machine.inContainer ? [container] : []),
    ...(machine.setting('kernel.apparmor_restrict_unprivileged_userns') === '1' ? [appArmor] : []),
  ];
  return fixes.join('\n') || 'The sandbox needs Linux with user namespaces: `unshare --user --net true` must succeed.';
}
