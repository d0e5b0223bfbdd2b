import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { HistoryPack, withPacks, type BlobRef, type PackCatalog } from '@zombie/contracts';
import { z } from 'zod';

const MOST = { bytes: 2 * 2 ** 30, shareOfDisk: 1 / 20, entries: 1000 };
const ENTRY = /^[0-9a-f]{64}-(\d+)$/;

/**
 * History packs as git has indexed them, kept from run to run. A store gets hard links, which outlast the entry. Only the
 * host's git wrote these files, and no sandbox can write to a store. It is a cache, so whatever fails here is a miss.
 */
export class PackCache {
  constructor(
    private readonly folder: string,
    private readonly maxBytes: number = MOST.bytes,
  ) {}

  /** Whether the pack was here, and is now in the git folder too. */
  linkInto(gitDir: string, ref: BlobRef): boolean {
    const [entry, packs] = [this.entryOf(ref), join(gitDir, 'objects/pack')];
    return succeeds(() => {
      // Git takes a pack for there once its index is.
      const names = fs.readdirSync(entry).sort().reverse();
      if (names.length !== 2) throw new Error('The entry is being removed.');
      fs.mkdirSync(packs, { recursive: true });
      for (const name of names)
        if (!fs.existsSync(join(packs, name))) fs.linkSync(join(entry, name), join(packs, name));
      fs.utimesSync(entry, new Date(), new Date());
    });
  }

  /** Takes in the pack that git has `name` for. */
  add(gitDir: string, ref: BlobRef, name: string): void {
    this.place(this.entryOf(ref), (draft) => {
      fs.mkdirSync(draft);
      for (const file of [`pack-${name}.pack`, `pack-${name}.idx`]) {
        fs.linkSync(join(gitDir, 'objects/pack', file), join(draft, file));
      }
    });
    succeeds(() => this.trim());
  }

  drop(ref: BlobRef): void {
    remove(this.entryOf(ref));
  }

  /** For a disk that is full. The catalogs are small, and stay. */
  clear(): void {
    succeeds(() => fs.readdirSync(this.folder).forEach((name) => ENTRY.test(name) && remove(join(this.folder, name))));
  }

  /** What this machine has stored of the repo at `url`. `isStored` asks the blob store. */
  catalogOf(url: string, isStored: (ref: BlobRef) => Promise<boolean>): PackCatalog {
    const file = join(this.folder, `${createHash('sha256').update(url).digest('hex')}.json`);
    const list = (): Promise<HistoryPack[]> =>
      fs.promises
        .readFile(file, 'utf8')
        .then((text) => z.array(HistoryPack).parse(JSON.parse(text)))
        .catch(() => []);
    return {
      list,
      keep: async (packs) => {
        const found = await Promise.all(packs.map(({ pack }) => isStored(pack)));
        const lost = new Set(packs.flatMap(({ pack }, index) => (found[index] ? [] : [pack.blob])));
        const text = JSON.stringify(withPacks(await list(), packs, lost));
        this.place(file, (draft) => fs.writeFileSync(draft, text));
        return lost.size === 0;
      },
    };
  }

  /** The name has the size, so that the sum of all costs one listing. */
  private entryOf({ blob, bytes }: BlobRef): string {
    return join(this.folder, `${blob}-${bytes}`);
  }

  private place(path: string, write: (draft: string) => void): void {
    const draft = join(this.folder, randomUUID());
    succeeds(() => {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      write(draft);
      fs.renameSync(draft, path);
    });
    remove(draft);
  }

  /** Past a limit, the least recently used go until a quarter is free, so that few runs pay for looking at them all. */
  private trim(): void {
    const { blocks, bsize } = fs.statfsSync(this.folder);
    const room = Math.min(this.maxBytes, blocks * bsize * MOST.shareOfDisk);
    const weightOf = (name: string): number => Math.max(Number(ENTRY.exec(name)?.[1] ?? 0), room / MOST.entries);
    const names = fs.readdirSync(this.folder);
    let weight = names.reduce((sum, name) => sum + weightOf(name), 0);
    if (weight <= room) return;
    const used = names.map((name) => ({ name, at: fs.statSync(join(this.folder, name)).mtimeMs }));
    for (const { name } of used.sort((a, b) => a.at - b.at)) {
      if (weight <= room * 0.75) return;
      remove(join(this.folder, name));
      weight -= weightOf(name);
    }
  }
}

const remove = (path: string): void => void succeeds(() => fs.rmSync(path, { recursive: true, force: true }));

function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
