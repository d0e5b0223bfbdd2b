import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { BaseCommit, BlobRef } from '@zombie/contracts';
import type { GitAccess } from './access';
import type { Forms } from './forms';
import type { Git } from './git';
import { lfsFolderOf } from './lfs-gather';
import { readList, type LfsLink } from './lfs-list';
import { objectPath } from './lfs-pointer';
import { pushLfs } from './lfs-remote';
import type { LfsStore } from './lfs-store';
import { hideUser } from './remote-url';
import type { TreeEntries } from './tree';

/** What is needed here of a GitStore. */
type Store = {
  base: BaseCommit;
  lfs: LfsStore;
  forms: Forms;
  git(signal: AbortSignal): Git;
  entries(tree: string, signal: AbortSignal): Promise<TreeEntries>;
  withScratch<T>(use: (path: string) => Promise<T>): Promise<T>;
};
export type Download = (ref: BlobRef, file: string) => Promise<void>;

/** The LFS objects that `commit` has and `parent` has not. One that the agent made and removed again goes nowhere. */
export async function newLfsObjects(
  store: Store,
  commit: string,
  parent: BaseCommit,
  signal: AbortSignal,
): Promise<BlobRef[]> {
  if (store.lfs.isEmpty) return [];
  const objectsOf = async (tree: string): Promise<Map<string, BlobRef>> => {
    const pointers = await store.forms.pointersIn(await store.entries(tree, signal), signal);
    return new Map([...pointers.values()].map((pointer) => [pointer.blob, pointer]));
  };
  const had = await objectsOf(parent.tree);
  const has = await objectsOf(await store.git(signal).text(['rev-parse', `${commit}^{tree}`]));
  const holds = await store.lfs.holds();
  return [...has.values()].filter((object) => !had.has(object.blob) && holds(object));
}

/** To be done before the branch is pushed, so that nobody fetches a pointer to nothing. Gives why it failed. */
export async function pushLfsObjects(
  store: Store,
  { url, commit, parent = store.base }: { url: string; commit: string; parent?: BaseCommit },
  access: GitAccess,
): Promise<string | undefined> {
  const objects = await newLfsObjects(store, commit, parent, access.signal);
  if (objects.length === 0) return undefined;
  for (const object of objects) await store.lfs.fileOf(object);
  const problem = await store.withScratch((repo) =>
    pushLfs({ url, server: store.lfs.url }, objects, { repo, storage: store.lfs.folder }, access),
  );
  const server = store.lfs.url ?? url;
  return (
    problem &&
    hideUser(`The branch was not pushed, since its Git LFS objects could not be sent to ${server}.\n${problem}`)
  );
}

/** Adds a delivery's objects to a clone's LFS folder. */
export async function addLfsObjects(git: Git, link: LfsLink, download: Download): Promise<void> {
  const folder = await lfsFolderOf(git);
  const draft = join(folder, 'tmp', randomUUID());
  await mkdir(dirname(draft), { recursive: true });
  try {
    await download(link.pack, draft);
    for (const object of (await readList(draft)).objects) {
      const file = join(folder, objectPath(object));
      if (existsSync(file)) continue;
      await download(object, draft);
      await mkdir(dirname(file), { recursive: true });
      await rename(draft, file);
    }
  } finally {
    await rm(draft, { force: true });
  }
}
