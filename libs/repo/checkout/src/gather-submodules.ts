import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { reach, type GitAccess } from './access';
import { allDone } from './all-done';
import { Git } from './git';
import { declaredIn, type Declared } from './gitmodules';
import type { Submodule } from './pack-file';
import { hideUser } from './remote-url';
import { submoduleUrls } from './submodule-url';
import { childOf, toText, type RawPath } from './tree';

const LIMITS = { count: 500, depth: 10, fetchesAtOnce: 4, reasonChars: 400 };

/** What a pack needs of a commit's submodules. Their objects are in `objectDirs`. */
export type GatheredSubmodules = { submodules: Submodule[]; objectDirs: string[] };
export const NO_SUBMODULES: GatheredSubmodules = { submodules: [], objectDirs: [] };

/** A repo that has submodules. A clone on this machine has git folders, and may have files and settings of its own. */
export type Parent = {
  url: string;
  gitDirs?: string[];
  workTree?: string;
  settings?: ReadonlyMap<string, Record<string, string | undefined>>;
};

type Found = { gitDir: string; url: string };

/** Has git read these folders' objects too. */
export const borrowing = (git: Git, objectDirs: string[]): Git =>
  git.with({
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: objectDirs.map((dir) => `"${dir.replace(/["\\]/g, '\\$&')}"`).join(':') },
  });

/**
 * Finds each submodule's pinned commit: in the clone if it is there, else at its URL, fetched into `scratch`. One that
 * cannot be had is listed with the reason, since many repos build without it.
 */
export async function gatherSubmodules(
  declared: Declared[],
  top: Parent,
  scratch: string,
  access: GitAccess,
): Promise<GatheredSubmodules> {
  const format = declared[0]?.commit.length === 64 ? 'sha256' : 'sha1';
  const gitAt = (gitDir: string): Git =>
    new Git({ cwd: scratch, env: { PATH: access.hostEnv.PATH, GIT_DIR: gitDir }, signal: access.signal });
  const newRepo = async (): Promise<string> => {
    const gitDir = await mkdtemp(join(scratch, 'submodule-'));
    await gitAt(gitDir).bytes(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
    return gitDir;
  };
  // Git never runs in the user's submodules. An empty repo borrows their objects.
  const empty = gitAt(await newRepo());
  const reader = (gitDir: string): Git => borrowing(empty, [join(gitDir, 'objects')]);

  const hasFiles = async (gitDir: string, commit: string): Promise<boolean> =>
    (await reader(gitDir).attempt(['rev-list', '--objects', '--quiet', `${commit}^{commit}^{tree}`, '--'])).code === 0;

  const gitDirsOf = async ({ name, path }: Declared, { gitDirs = [], workTree }: Parent): Promise<string[]> => {
    const kept = name.split('/').includes('..') ? [] : gitDirs.map((dir) => join(dir, 'modules', toText(name)));
    const own =
      workTree && (await empty.attempt(['rev-parse', '--resolve-git-dir', join(workTree, toText(path), '.git')]));
    return [...kept, ...(own && own.code === 0 ? [own.stdout.toString().slice(0, -1)] : [])].filter(existsSync);
  };

  const download = async (url: string, commit: string): Promise<Found | string> => {
    const gitDir = await newRepo();
    const fetch = (...args: string[]): ReturnType<typeof reach> =>
      reach(gitDir, ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', ...args], access);
    let { code, stderr } = await fetch('--depth=1', '--', url, commit);
    // Some servers hand out only what a branch or tag leads to.
    if (/not our ref|unadvertised object|does not support shallow/.test(stderr)) {
      ({ code, stderr } = await fetch('--', url, '+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'));
    }
    if (code !== 0) return hideUser(`${url} could not be fetched: ${stderr.replace(/\s+/g, ' ')}`);
    return (await hasFiles(gitDir, commit)) ? { gitDir, url } : hideUser(`${url} does not have its commit ${commit}`);
  };

  /** Null for one that is not wanted. */
  const find = async (module: Declared, parent: Parent, gitDirs: string[]): Promise<Found | string | null> => {
    const own = parent.settings?.get(module.name);
    const where = own?.url ? { urls: [toText(own.url)] } : submoduleUrls(toText(module.url), parent.url);
    const urls = 'urls' in where ? where.urls : [];
    for (const gitDir of gitDirs) {
      if (await hasFiles(gitDir, module.commit)) return { gitDir, url: urls[0] ?? parent.url };
    }
    if ((own?.update ?? module.update) === 'none' || own?.active === 'false') return null;
    let reason = 'problem' in where ? where.problem : undefined;
    for (const url of urls) {
      const found = await download(url, module.commit);
      if (typeof found !== 'string') return found;
      reason ??= found;
    }
    return reason ?? null;
  };

  const gathered: GatheredSubmodules = { submodules: [], objectDirs: [] };
  type Task = { module: Declared; parent: Parent; folder: RawPath; depth: number; into: Submodule[] };
  let count = 0;
  const visit = async ({
    module,
    parent,
    folder,
    depth,
  }: Task): Promise<{ record: Submodule; found?: Found; next: Task[] }> => {
    const { name, url, commit } = module;
    const record: Submodule = { path: childOf(folder, module.path), name, url, commit, state: 'packed', nested: [] };
    const gitDirs = await gitDirsOf(module, parent);
    const isTooMany = ++count > LIMITS.count || depth > LIMITS.depth;
    const found = isTooMany
      ? `a run takes ${LIMITS.count} submodules, nested ${LIMITS.depth} deep`
      : await find(module, parent, gitDirs);
    if (found === null) return { record: { ...record, state: 'skipped' }, next: [] };
    if (typeof found === 'string') {
      return { record: { ...record, state: 'missing', reason: found.slice(0, LIMITS.reasonChars) }, next: [] };
    }
    const self = { url: found.url, gitDirs, workTree: parent.workTree && join(parent.workTree, toText(module.path)) };
    const inner = { parent: self, folder: record.path, depth: depth + 1, into: record.nested };
    return {
      record,
      found,
      next: (await declaredIn(reader(found.gitDir), commit)).map((module) => ({ module, ...inner })),
    };
  };

  // In order, so that the same submodules give the same pack.
  const queue: Task[] = declared.map((module) => ({
    module,
    parent: top,
    folder: '',
    depth: 1,
    into: gathered.submodules,
  }));
  while (queue.length > 0) {
    const tasks = queue.splice(0, LIMITS.fetchesAtOnce);
    for (const [index, { record, found, next }] of (await allDone(tasks.map(visit))).entries()) {
      tasks[index]?.into.push(record);
      queue.push(...next);
      if (found) gathered.objectDirs.push(join(found.gitDir, 'objects'));
    }
  }
  return gathered;
}
