import { createHash } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { limits, type BlobRef } from '@zombie/contracts';
import type { GitAccess } from './access';
import { allDone } from './all-done';
import { attributeFilesIn, Attributes, isRegular } from './attributes';
import { stayPointers } from './forms';
import type { Git } from './git';
import { trustedDeclaration } from './gitmodules';
import { listBytes, type LfsLink } from './lfs-list';
import { objectPath, readPointers } from './lfs-pointer';
import { fetchLfs, type LfsRemote } from './lfs-remote';
import { hideUser, isRemote } from './remote-url';
import { temporaryFolder } from './temporary';
import { fromNulList, listTree, type RawPath } from './tree';

const AT_ONCE = 8;
const GIB = 2 ** 30;
const TOO_MUCH = `a run takes ${limits.lfsObjects} objects and ${limits.lfsBytes / GIB} GiB in all, smallest first, and none over ${limits.packBytes / GIB} GiB.`;

/** `has` spares an object that is stored already its download and its upload. */
export type LfsBlobs = { upload: (file: string) => Promise<BlobRef>; has?: (ref: BlobRef) => Promise<boolean> };
/** `remote` is asked for only if the repo uses LFS. Its `url` is empty for a clone that has no remote. */
export type LfsSource = {
  git: Git;
  commit: string;
  ref: string;
  remote: () => Promise<{ url: string; access: GitAccess }>;
};

/** The clone's LFS folder, which may not exist yet. */
export async function lfsFolderOf(git: Git): Promise<string> {
  const [gitDir, own] = await allDone([
    git.text(['rev-parse', '--path-format=absolute', '--git-common-dir']),
    git.attempt(['config', 'lfs.storage']),
  ]);
  return resolve(gitDir, own.stdout.toString().trim() || 'lfs');
}

/** The repo's settings, over those of a .lfsconfig that a person committed. That may not point at this machine's files. */
async function settingsOf({ git, commit, ref }: LfsSource): Promise<Omit<LfsRemote, 'url'> & { pushServer?: string }> {
  const read = async (...from: string[]): Promise<[string, string][]> =>
    fromNulList((await git.attempt(['config', ...from, '-z', '-l'])).stdout).map((line) => {
      const [key = '', value = ''] = line.split('\n');
      return [key.replace(/^remote\.origin\.lfs/, 'lfs.'), value];
    });
  const trusted = await trustedDeclaration(git, commit, ref, '.lfsconfig');
  const committed = (await read('--no-includes', '--blob', `${trusted}:.lfsconfig`)).filter(
    ([key, value]) => !key.endsWith('url') || (isRemote(value) && !/^file:/i.test(value)),
  );
  const settings = new Map([...committed, ...(await read())]);
  const [server, pushServer = server] = ['lfs.url', 'lfs.pushurl'].map(
    (key) => hideUser(settings.get(key) ?? '') || undefined,
  );
  return { server, pushServer, include: settings.get('lfs.fetchinclude'), exclude: settings.get('lfs.fetchexclude') };
}

async function pointersIn(git: Git, commit: string, scratch: string): Promise<Map<RawPath, BlobRef>> {
  const { signal } = new AbortController();
  const [entries, objects] = await allDone([
    listTree(git, commit),
    git.text(['rev-parse', '--path-format=absolute', '--git-path', 'objects']),
  ]);
  const rules = await new Attributes(git, { objects, scratch }).rulesOf(attributeFilesIn(entries), signal);
  const conversionOf = await rules.of([...entries.keys()], signal);
  const files = [...entries].filter(([path, entry]) => isRegular(entry) && conversionOf(path).lfs);
  const byId = await readPointers(
    git,
    files.map(([, { id }]) => id),
  );
  const pointers = new Map<RawPath, BlobRef>();
  for (const [path, { id }] of files) {
    const pointer = byId.get(id);
    if (pointer) pointers.set(path, pointer);
  }
  return pointers;
}

export function withinLimits(pointers: Iterable<BlobRef>): BlobRef[] {
  const distinct = new Map([...pointers].map((pointer) => [pointer.blob, pointer]));
  let total = 0;
  return [...distinct.values()]
    .sort((a, b) => a.bytes - b.bytes)
    .slice(0, limits.lfsObjects)
    .filter(({ bytes }) => bytes <= limits.packBytes && (total += bytes) <= limits.lfsBytes);
}

/** Those of the objects that `store` fails for. */
async function failing(objects: BlobRef[], store: (object: BlobRef) => Promise<boolean>): Promise<Set<string>> {
  const [queue, failed] = [objects.values(), new Set<string>()];
  const work = async (): Promise<void> => {
    for (const object of queue) if (!(await store(object))) failed.add(object.blob);
  };
  await allDone(Array.from({ length: AT_ONCE }, work));
  return failed;
}

/**
 * Stores a commit's LFS objects as blobs: from the repo's LFS folder, and failing that from its server. Nothing is written
 * to the repo. `notes` tell of files that stay pointers.
 */
export async function gatherLfs(source: LfsSource, blobs: LfsBlobs): Promise<{ lfs?: LfsLink; notes: string[] }> {
  const { git, commit } = source;
  const grep = ['grep', '-qF', '--no-textconv', '--no-recurse-submodules', 'filter=lfs', commit];
  if ((await git.attempt([...grep, '--', ':(top,glob)**/.gitattributes'])).code !== 0) return { notes: [] };

  await using scratch = await temporaryFolder('lfs');
  const [pointers, { pushServer, ...settings }] = await allDone([
    pointersIn(git, commit, scratch.path),
    settingsOf(source),
  ]);
  const { url, access } = await source.remote();
  const isSkipped = /^(1|true|yes|on)$/i.test(access.hostEnv.GIT_LFS_SKIP_SMUDGE ?? '');
  const wanted = isSkipped ? [] : withinLimits(pointers.values());
  const taken = new Set(wanted.map(({ blob }) => blob));
  const isAll = [...pointers.values()].every(({ blob }) => taken.has(blob));
  let missing = isAll ? undefined : isSkipped ? 'GIT_LFS_SKIP_SMUDGE is set.' : TOO_MUCH;

  // A list is stored after all that it names.
  const whole = listBytes({ objects: wanted, missing });
  let pack = { blob: createHash('sha256').update(whole).digest('hex'), bytes: whole.length };
  if (!(await blobs.has?.(pack))) {
    const storeFrom = async (folder: string, object: BlobRef): Promise<boolean> => {
      const file = join(folder, objectPath(object));
      const stats = await stat(file).catch(() => undefined);
      return stats?.isFile() === true && stats.size === object.bytes && (await blobs.upload(file)).blob === object.blob;
    };
    const own = await lfsFolderOf(git);
    let lacking = await failing(wanted, async (object) => (await blobs.has?.(object)) || storeFrom(own, object));
    if (lacking.size > 0) {
      const asked = new Map([...pointers].filter(([, { blob }]) => lacking.has(blob)));
      const problem =
        url || settings.server
          ? await fetchLfs({ ...settings, url: url || (settings.server ?? '') }, asked, scratch.path, access)
          : 'The clone has no remote.';
      const fetched = wanted.filter(({ blob }) => lacking.has(blob));
      lacking = await failing(fetched, (object) => storeFrom(join(scratch.path, 'lfs'), object));
      const why = problem ?? 'lfs.fetchinclude or lfs.fetchexclude leaves them out.';
      if (lacking.size > 0)
        missing = `their objects could not be fetched. If the build needs them, run from a clone after "git lfs pull". ${why}`;
    }
    for (const blob of lacking) taken.delete(blob);
    const file = join(scratch.path, 'list');
    await writeFile(file, listBytes({ objects: wanted.filter(({ blob }) => taken.has(blob)), missing }));
    pack = await blobs.upload(file);
  }
  const left = [...pointers].flatMap(([path, { blob }]) => (taken.has(blob) ? [] : [path]));
  return { lfs: { pack, url: pushServer }, notes: left.length > 0 ? [stayPointers(left, missing)] : [] };
}
