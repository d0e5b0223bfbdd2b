import { createHash, randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream, existsSync, type PathLike } from 'node:fs';
import { copyFile, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { limits, type BlobRef, type Blobs } from '@zombie/contracts';
import { listBytes, readList, type LfsLink } from './lfs-list';
import { objectPath } from './lfs-pointer';

/**
 * A run's LFS objects, laid out as git-lfs does. Each is fetched when it is first needed, and only if one of the run's
 * packs lists it: a pointer that the agent writes opens no other blob.
 */
export class LfsStore {
  /** The LFS server that the base names. */
  url: string | undefined;
  /** Why some of the base's objects are not here. */
  whyMissing: string | undefined;
  private readonly lists = new Map<string, { ref: BlobRef; isOwn: boolean; isRead: boolean }>();
  private readonly listed = new Map<string, BlobRef>();
  /** What the run has added. */
  private readonly own = new Map<string, BlobRef>();
  private readonly unsaved = new Set<BlobRef>();
  private saved: { count: number; link?: LfsLink } | undefined;

  constructor(
    readonly folder: string,
    private readonly blobs: Blobs,
  ) {}

  get isEmpty(): boolean {
    return this.lists.size === 0 && this.own.size === 0;
  }

  /** Takes in what a pack's header says. */
  add(link: LfsLink | undefined, kind: 'base' | 'head' | 'changes' | 'delivery'): void {
    if (kind === 'base') this.url = link?.url;
    if (!link || this.lists.has(link.pack.blob)) return;
    this.lists.set(link.pack.blob, { ref: link.pack, isOwn: kind === 'changes', isRead: false });
  }

  /** Tells whether a pointer's object can be had. */
  async holds(): Promise<(pointer: BlobRef) => boolean> {
    for (const list of this.lists.values()) {
      if (list.isRead) continue;
      const { objects, missing } = await this.withDraft(async (draft) => {
        await this.blobs.getFile(list.ref, draft);
        return readList(draft);
      });
      for (const object of objects) (list.isOwn ? this.own : this.listed).set(object.blob, object);
      this.whyMissing ??= missing;
      list.isRead = true;
    }
    return ({ blob, bytes }) => (this.listed.get(blob) ?? this.own.get(blob))?.bytes === bytes;
  }

  /** The file of an object that it holds. A `copy` that is known to be whole saves fetching it. */
  async fileOf(object: BlobRef, copy?: PathLike): Promise<string> {
    const file = join(this.folder, objectPath(object));
    if (existsSync(file)) return file;
    await this.withDraft(async (draft) => {
      await (copy ? copyFile(copy, draft, constants.COPYFILE_FICLONE) : this.blobs.getFile(object, draft));
      await this.place(draft, object);
    });
    return file;
  }

  /** Makes an object of a file's first `bytes`. Undefined if it has shrunk meanwhile. */
  async take(
    file: string,
    bytes: number,
    isDryRun: boolean,
    signal: AbortSignal,
  ): Promise<BlobRef | 'full' | undefined> {
    const holds = await this.holds();
    return this.withDraft(async (draft) => {
      const hash = createHash('sha256');
      const source = createReadStream(file, { end: bytes - 1, highWaterMark: 2 ** 20 });
      async function* hashed(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
          hash.update(chunk);
          if (!isDryRun) yield chunk;
        }
      }
      await pipeline(source, hashed, createWriteStream(draft), { signal });
      if (source.bytesRead !== bytes) return undefined;
      const object = { blob: hash.digest('hex'), bytes };
      if (isDryRun || holds(object)) return object;
      if (this.own.size >= limits.lfsObjects) return 'full';
      await this.place(draft, object);
      this.own.set(object.blob, object);
      this.unsaved.add(object);
      return object;
    });
  }

  /** Stores the new objects. The link lists all that the run has added, so that any tree made of its files is whole. */
  async save(): Promise<LfsLink | undefined> {
    if ([...this.lists.values()].some(({ isOwn }) => isOwn)) await this.holds();
    for (const object of this.unsaved) {
      await this.blobs.putFile(join(this.folder, objectPath(object)));
      this.unsaved.delete(object);
    }
    const count = this.own.size;
    if (count > (this.saved?.count ?? 0)) this.saved = { count, link: await this.linkTo([...this.own.values()]) };
    return this.saved?.link;
  }

  async linkTo(objects: BlobRef[]): Promise<LfsLink | undefined> {
    return objects.length > 0 ? { pack: await this.blobs.put(listBytes({ objects })) } : undefined;
  }

  private async place(draft: string, object: BlobRef): Promise<void> {
    const file = join(this.folder, objectPath(object));
    await mkdir(dirname(file), { recursive: true });
    await rename(draft, file);
  }

  private async withDraft<T>(use: (draft: string) => Promise<T>): Promise<T> {
    await mkdir(join(this.folder, 'tmp'), { recursive: true });
    const draft = join(this.folder, 'tmp', randomUUID());
    try {
      return await use(draft);
    } finally {
      await rm(draft, { force: true });
    }
  }
}
