import { textOf, type Env } from '../infer/shell';
import { dig, entriesOf, hasAny, skim, skimData } from '../repo-files';
import type { RepoFiles } from '../repo-files';
import { LOCAL_BIN, orElse } from '../toolchain';

// A package-lock.json beside another lockfile is usually a stray, so npm comes last.
const LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};
type Manager = keyof typeof LOCKFILES;

const NPM_FLAGS = '--prefer-offline --no-audit --no-fund';

/** `exact` passes over the machine's own copy, which may be of another generation. */
function provide(program: string, npmPackage: string, exact: boolean): string {
  const present = exact ? `test -x ${LOCAL_BIN}/${program}` : `command -v ${program} >/dev/null`;
  return orElse(present, `npm install -g --prefix "$HOME/.local" ${NPM_FLAGS} ${npmPackage}`);
}

async function install(repo: RepoFiles, manager: Manager, pinned: string | undefined): Promise<string[]> {
  const locked = hasAny(repo, ...LOCKFILES[manager]);
  const frozen = (flag: string): string => (locked ? ` ${flag}` : '');
  switch (manager) {
    case 'npm':
      return [`npm ${locked ? 'ci' : 'install --no-package-lock'} ${NPM_FLAGS}`];
    case 'bun':
      return [provide('bun', `bun@${pinned ?? 1}`, false), `bun install${frozen('--frozen-lockfile')}`];
    case 'pnpm': {
      const format = /^lockfileVersion: ['"]?(\d+)/m.exec(await skim(repo, 'pnpm-lock.yaml'))?.[1];
      const version = pinned ?? (format === '5' ? '7' : format === '6' ? '8' : undefined);
      return [
        provide('pnpm', `pnpm@${version ?? 10}`, version !== undefined),
        `pnpm install${frozen('--frozen-lockfile')} --prefer-offline`,
      ];
    }
    case 'yarn': {
      const format = /^__metadata:\s+version: (\d+)/m.exec(await skim(repo, 'yarn.lock'))?.[1];
      const version = pinned ?? (format === undefined ? '1' : Number(format) < 8 ? '3' : '4');
      return version.split('.')[0] === '1'
        ? [provide('yarn', `yarn@${version}`, false), `yarn install${frozen('--frozen-lockfile')} --prefer-offline`]
        : [provide('yarn', `@yarnpkg/cli-dist@${version}`, true), `yarn install${frozen('--immutable')}`];
    }
  }
}

export const manifestOf = (repo: RepoFiles): Promise<unknown> => skimData(repo, 'package.json', JSON.parse);

export const isInstallRoot = (repo: RepoFiles): boolean =>
  hasAny(repo, 'pnpm-workspace.yaml', ...Object.values(LOCKFILES).flat());

export async function managerOf(repo: RepoFiles): Promise<{ manager: Manager; pinned?: string }> {
  const manifest = await manifestOf(repo);
  const { name, version } = Object.fromEntries(entriesOf(dig(manifest, 'devEngines', 'packageManager')));
  const field = dig(manifest, 'packageManager') ?? `${String(name)}@${String(version).replace(/^\D+/, '')}`;
  const [, declared, pinned] =
    /^(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+[\w.-]*)/.exec(typeof field === 'string' ? field : '') ?? [];
  const locked = (Object.keys(LOCKFILES) as Manager[]).find((each) => hasAny(repo, ...LOCKFILES[each]));
  const otherwise = hasAny(repo, 'pnpm-workspace.yaml') ? 'pnpm' : 'npm';
  return { manager: (declared as Manager | undefined) ?? locked ?? otherwise, pinned };
}

/** `flags` and `env` go to the install command. */
export async function javascriptSetup(
  repo: RepoFiles,
  { flags = [], env = {} }: { flags?: string[]; env?: Env } = {},
): Promise<string[]> {
  const [manifest, { manager, pinned }] = [await manifestOf(repo), await managerOf(repo)];
  const needsPackages = ['dependencies', 'devDependencies', 'optionalDependencies', 'workspaces'].some((key) => {
    const value = dig(manifest, key);
    return Array.isArray(value) || entriesOf(value).length > 0;
  });
  const steps = isInstallRoot(repo) || needsPackages || manager !== 'npm' ? await install(repo, manager, pinned) : [];
  return steps.map((step, at) => (at === steps.length - 1 ? textOf({ env, words: [step, ...flags] }) : step));
}
