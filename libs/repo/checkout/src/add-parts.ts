import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { BlobRef } from '@zombie/contracts';
import { GitError, type Git } from './git';
import type { PackCache } from './pack-cache';
import { indexPack, openPack } from './pack-file';

export type Part = { commit: string; pack: BlobRef };

/** Hands `use` a file that has the blob. */
export type WithBlob = <T>(ref: BlobRef, use: (file: string) => Promise<T>) => Promise<T>;

/** `cached` is only for a git folder that no sandbox and no user writes to. */
export type PartsTarget = { git: Git; withBlob: WithBlob; cached?: { cache: PackCache; gitDir: string } };

/** Those whose commit git cannot read. */
export async function lacking(git: Git, parts: Part[]): Promise<Part[]> {
  const input = parts.map(({ commit }) => `${commit}\n`).join('');
  const { stdout } = await git.attempt(['cat-file', '--batch-check=%(objecttype)'], { input });
  const types = stdout.toString().split('\n');
  return parts.filter((_, index) => types[index] !== 'commit');
}

/** Adds history packs in order, since each may need those before it. */
export async function addParts({ git, withBlob, cached }: PartsTarget, parts: Part[]): Promise<void> {
  for (const { pack } of parts) {
    if (cached?.cache.linkInto(cached.gitDir, pack)) continue;
    const name = await withBlob(pack, async (file) => indexPack(git, await openPack(file, 'history')));
    if (name) cached?.cache.add(cached.gitDir, pack, name);
  }
}

/** For a git folder with no packs yet. If git cannot read what the cache has, they all come from their blobs. */
export async function fillWithParts(target: PartsTarget, parts: Part[]): Promise<void> {
  const { git, cached } = target;
  if (!cached) return addParts(target, parts);
  try {
    await addParts(target, parts);
    if ((await lacking(git, parts)).length === 0) return;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
  }
  for (const { pack } of parts) cached.cache.drop(pack);
  await rm(join(cached.gitDir, 'objects/pack'), { recursive: true, force: true });
  await addParts(target, parts);
}
