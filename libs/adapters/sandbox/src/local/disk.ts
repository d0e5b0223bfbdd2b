import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';

/** The host's files, as far as the choice of mounts needs them. What cannot be read counts as absent. */
export interface HostFiles {
  real(path: string): string | undefined;
  /** After following links. */
  kind(path: string): 'folder' | 'program' | 'file' | undefined;
  list(folder: string): string[];
  link(path: string): string | undefined;
  text(path: string): string | undefined;
  /** The start of a file that may be a large binary. */
  head(path: string): string | undefined;
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function kind(path: string): ReturnType<HostFiles['kind']> {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  if (stats?.isDirectory()) return 'folder';
  if (stats?.isFile()) return stats.mode & 0o111 ? 'program' : 'file';
  return undefined;
}

function head(path: string): string {
  const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(16_384)];
  try {
    return bytes.toString('utf8', 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

export const hostDisk: HostFiles = {
  head: (path) => kind(path) && attempt(() => head(path)),
  kind,
  real: (path) => kind(path) && attempt(() => realpathSync.native(path)),
  list: (folder) => (kind(folder) && attempt(() => readdirSync(folder))) ?? [],
  link: (path) => attempt(() => readlinkSync(path)),
  // TextDecoder drops a BOM.
  text: (path) => kind(path) && attempt(() => new TextDecoder().decode(readFileSync(path))),
};

export const within = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
