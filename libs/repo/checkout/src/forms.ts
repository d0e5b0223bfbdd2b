import { chmodSync, constants } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import type { BlobRef } from '@zombie/contracts';
import { attributeFilesIn, isRegular, type Attributes } from './attributes';
import { Folder, paced } from './disk';
import type { Git } from './git';
import { readPointers } from './lfs-pointer';
import type { LfsStore } from './lfs-store';
import { toText, type RawPath, type TreeEntries, type TreeEntry } from './tree';

const NAMED_FILES = 3;

/** `pointers` are by path. */
type Converted = { entries: TreeEntries; pointers: ReadonlyMap<RawPath, BlobRef> };

/** How a store's trees look on a disk, where .gitattributes makes a file differ from its blob. */
export class Forms {
  private readonly trees = new WeakMap<TreeEntries, Converted>();
  /** In the latest tree. */
  private missing: RawPath[] = [];

  constructor(
    private readonly git: Git,
    private readonly attributes: Attributes,
    private readonly lfs: LfsStore,
  ) {}

  /** The same entries, with a `form` on each that is converted. */
  async of(entries: TreeEntries, signal: AbortSignal): Promise<TreeEntries> {
    return (await this.convert(entries, signal)).entries;
  }

  /** The pointers at LFS paths, whether their objects are here or not. */
  async pointersIn(entries: TreeEntries, signal: AbortSignal): Promise<ReadonlyMap<RawPath, BlobRef>> {
    return (await this.convert(entries, signal)).pointers;
  }

  /** What decides, beside their blobs, how the files look. Nothing built from them holds once this has changed. */
  async causesOf(entries: TreeEntries, signal: AbortSignal): Promise<unknown[]> {
    const { entries: converted, pointers } = await this.convert(entries, signal);
    if (converted === entries) return [];
    return [
      ...attributeFilesIn(entries),
      ...[...pointers.keys()].filter((path) => converted.get(path)?.form !== 'lfs'),
    ];
  }

  /** A checkout that an earlier run left has objects that this store has not fetched. Git in a sandbox needs them there. */
  async keepObjects(entries: TreeEntries, pristine: string, signal: AbortSignal): Promise<void> {
    const { entries: converted, pointers } = await this.convert(entries, signal);
    const repo = new Folder(pristine);
    await paced(pointers, signal, async ([path, pointer]) => {
      if (converted.get(path)?.form === 'lfs') await this.lfs.fileOf(pointer, repo.at(path));
    });
  }

  /** Replaces the pointers that git has just written at `paths` by their objects. */
  async smudge(entries: TreeEntries, folder: string, paths: RawPath[], signal: AbortSignal): Promise<void> {
    const { entries: converted, pointers } = await this.convert(entries, signal);
    if (pointers.size === 0) return;
    const repo = new Folder(folder);
    await paced(paths, signal, async (path) => {
      const pointer = pointers.get(path);
      const stats = pointer && converted.get(path)?.form === 'lfs' ? repo.find(path) : undefined;
      if (!pointer || !stats?.isFile()) return;
      await copyFile(await this.lfs.fileOf(pointer), repo.at(path), constants.COPYFILE_FICLONE);
      chmodSync(repo.at(path), stats.mode);
    });
  }

  /** A pointer in a file's place is the likely cause of a failure, and the build's own error would not say so. */
  notes(): string[] {
    return this.missing.length > 0 ? [stayPointers(this.missing, this.lfs.whyMissing)] : [];
  }

  private async convert(entries: TreeEntries, signal: AbortSignal): Promise<Converted> {
    const known = this.trees.get(entries);
    if (known) return known;
    const rules = await this.attributes.rulesOf(attributeFilesIn(entries), signal);
    if (!rules.mayConvertCheckout) return { entries, pointers: new Map() };
    const files = [...entries].filter(([, entry]) => isRegular(entry));
    const conversionOf = await rules.of(
      files.map(([path]) => path),
      signal,
    );
    const ids = files.flatMap(([path, { id }]) => (conversionOf(path).lfs ? [id] : []));
    const [byId, holds] = [await readPointers(this.git.with({ signal }), ids), await this.lfs.holds()];
    const result = { entries: new Map<RawPath, TreeEntry>(entries), pointers: new Map<RawPath, BlobRef>() };
    for (const [path, entry] of files) {
      const { text, crlf, lfs } = conversionOf(path);
      const pointer = lfs ? byId.get(entry.id) : undefined;
      if (pointer) result.pointers.set(path, pointer);
      if (pointer && holds(pointer)) result.entries.set(path, { ...entry, form: 'lfs' });
      else if (crlf) result.entries.set(path, { ...entry, form: `crlf ${text}` });
    }
    this.missing = [...result.pointers].flatMap(([path, pointer]) => (holds(pointer) ? [] : [path]));
    this.trees.set(entries, result).set(result.entries, result);
    return result;
  }
}

export function stayPointers(paths: RawPath[], reason: string = 'the run does not have their objects.'): string {
  const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : '';
  const named = paths.slice(0, NAMED_FILES).map(toText).join(', ');
  return `Git LFS files stay pointers (${named}${more}): ${reason}`;
}
