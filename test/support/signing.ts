import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ensureCondaPackages } from './conda';

const PACKAGES = { gpg: 'gnupg', 'ssh-keygen': 'openssh' };

/** A PATH that has the program: the machine's own, or else conda-forge's. */
export async function pathWith(program: keyof typeof PACKAGES) {
  if (spawnSync('sh', ['-c', `command -v ${program}`]).status === 0) return process.env.PATH;
  const advice = `These tests need ${program}, or micromamba on PATH.`;
  return `${process.env.PATH}:${join(await ensureCondaPackages(program, [PACKAGES[program]], advice), 'bin')}`;
}
