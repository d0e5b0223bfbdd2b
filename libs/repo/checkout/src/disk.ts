import { execFile } from 'node:child_process';
import { lstatSync, readdirSync, writeFileSync, type Stats } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { bytesOf, parentOf, toRaw, type RawPath } from './tree';

const run = promisify(execFile);
/** A request takes a dozen turns of the event loop, and waits for a slice in each. */
const SLICE_MS = 1;
/** Other paths need no Buffer, which takes as long to make as a file takes to look at. */
const NOT_ASCII = /[\x80-\xff]/;

/** A folder whose content is addressed by raw paths. */
export class Folder {
  private readonly prefix: RawPath;
  private readonly isAscii: boolean;

  constructor(readonly path: string) {
    this.prefix = toRaw(path);
    this.isAscii = !NOT_ASCII.test(this.prefix);
  }

  raw(path: RawPath): RawPath {
    return path ? `${this.prefix}/${path}` : this.prefix;
  }

  at(path: RawPath): Buffer | string {
    return this.isAscii && !NOT_ASCII.test(path) ? this.raw(path) : bytesOf(this.raw(path));
  }

  stat(path: RawPath): Stats {
    return lstatSync(this.at(path));
  }

  /** What is at a path that may be gone, or lead through a link. */
  find(path: RawPath): Stats | undefined {
    if (path.includes('/') && !this.find(parentOf(path))?.isDirectory()) return undefined;
    try {
      return this.stat(path);
    } catch {
      return undefined;
    }
  }

  names(path: RawPath): RawPath[] {
    return readdirSync(this.at(path), 'latin1');
  }
}

/** Changes whenever the entry does: no program can set a change time. */
export type Stamp = Pick<Stats, 'ino' | 'ctimeMs' | 'mtimeMs' | 'size'>;

export const stampOf = ({ ino, ctimeMs, mtimeMs, size }: Stats): Stamp => ({ ino, ctimeMs, mtimeMs, size });

export const sameStamp = (a: Stamp, b: Stamp): boolean =>
  a.ctimeMs === b.ctimeMs && a.ino === b.ino && a.mtimeMs === b.mtimeMs && a.size === b.size;

/** The change time that a file would get now. */
export function diskTime(clockFile: string): number {
  writeFileSync(clockFile, '');
  return lstatSync(clockFile).ctimeMs;
}

/** Waits for the file system's clock to tick, so that a later change cannot share a stamp with an earlier one. */
export async function nextTick(clockFile: string): Promise<number> {
  for (const start = diskTime(clockFile); diskTime(clockFile) === start;) await setTimeout(1);
  return diskTime(clockFile);
}

/** Visits items, also ones added meanwhile. Synchronous file calls are several times faster, so this makes room for other work. */
export async function paced<T>(
  items: Iterable<T>,
  signal: AbortSignal,
  visit: (item: T) => Promise<void> | void,
): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    const pending = visit(item);
    if (pending) await pending;
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    signal.throwIfAborted();
    since = performance.now();
  }
}

/** Also removes read-only folders and paths longer than the system's limit, which Node cannot. Follows no symlink. */
export async function removeFolder(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })) return;
  const remove = (): Promise<unknown> => run('/bin/rm', ['-rf', '--', path]);
  await remove().catch(async () => {
    await run('/bin/chmod', ['-R', 'u+rwx', path]).catch(() => undefined);
    await remove();
  });
}
