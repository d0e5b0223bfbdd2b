import { createReadStream, createWriteStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BadInput, BaseCommit, BlobRef, GitId, limits } from '@zombie/contracts';
import { z } from 'zod';
import type { Git } from './git';
import { LfsLink } from './lfs-list';

// A pack file is one line of JSON, then a git pack. Stored runs hold these files, so every version that was ever written
// stays readable. In version 2 an object may be a delta of one in an earlier pack.

/** `path` is from the top of the repo. It, `name` and `url` are raw bytes, as in .gitmodules. */
const Submodule = z.object({
  path: z.string(),
  name: z.string(),
  url: z.string(),
  commit: GitId,
  /** Skipped on purpose, or missing for a `reason`. */
  state: z.enum(['packed', 'skipped', 'missing']),
  reason: z.string().optional(),
  get nested(): z.ZodArray<typeof Submodule> {
    return z.array(Submodule);
  },
});
export type Submodule = z.infer<typeof Submodule>;

/** A branch's name that is safe as a path, and that git takes. */
export const BRANCH = /^(?!HEAD(\/|$)|.*(\.\.|\.lock(\/|$)|\.$))\w[\w.+@-]{0,99}(\/\w[\w.+@-]{0,99}){0,7}$/;

const headers = {
  base: z.object({
    commit: GitId,
    /** Commits whose parents were left out. */
    shallow: z.array(GitId),
    tags: z.array(z.object({ name: z.string().regex(/^[^ \n]+$/), id: GitId })),
    submodules: z.array(Submodule).optional(),
    branch: z.string().regex(BRANCH).optional(),
    lfs: LfsLink.optional(),
    /** All the history packs that hold its objects and its submodules', in the order to read them. Itself it holds tags. */
    parts: z.array(z.object({ commit: GitId, pack: BlobRef })).optional(),
    /** In version 1, which has no `parts`: older commits. With them, `shallow` is as it says here. */
    history: z.object({ pack: BlobRef, shallow: z.array(GitId) }).optional(),
  }),
  /** What `commit` leads to, less what the base's other packs hold. */
  history: z.object({ commit: GitId }),
  /** `head` is set when the tree is that of a later head of the run's branch. */
  changes: z.object({
    tree: GitId,
    previous: BlobRef.nullable(),
    head: BaseCommit.optional(),
    /** The work stands on this tree from here on, as it would on a head's. */
    ground: z.literal(true).optional(),
    lfs: LfsLink.optional(),
    /** It may hold deltas of what the base, the head and the packs before it hold. */
    thin: z.literal(true).optional(),
  }),
  delivery: z.object({ commit: GitId, base: GitId, lfs: LfsLink.optional() }),
};

type Kind = keyof typeof headers;
export type Header<K extends Kind> = z.infer<(typeof headers)[K]>;

const VERSION = 2;
const HEADER_BYTES = 4 * 1024 * 1024;
const Mark = z.object({ zombie_pack: z.int(), kind: z.string() });

/** One thread, so that the same objects give the same bytes. */
const PACK_OBJECTS = [
  ...['-c', 'pack.useBitmaps=false', '-c', 'pack.packSizeLimit=0', '-c', 'core.commitGraph=false'],
  ...['pack-objects', '--stdout', '--quiet', '--compression=1', '--threads=1', '--delta-base-offset'],
];
/** Git neither streams a file below this size, nor makes a delta of one above it. */
const BIG_FILE = { whole: '16m', withDeltas: '256m' };

export class PackTooLarge extends BadInput {}

/**
 * What git's pack-objects reads: revisions, or a list of objects. Deltas that the repo has are copied. Finding new ones
 * takes time, so each object is tried against only `deltas` others.
 */
export type PackContent = ({ revisions: string[] } | { objects: Buffer }) & { deltas?: number };

/** An earlier release can still read what needs nothing of version 2. */
export function framed<K extends Kind>(kind: K, header: Header<K>, pack: Buffer = Buffer.alloc(0)): Buffer {
  const version = kind === 'history' || 'parts' in header || 'thin' in header ? VERSION : 1;
  return Buffer.concat([Buffer.from(`${JSON.stringify({ zombie_pack: version, kind, ...header })}\n`), pack]);
}

/** `usedBytes` is how much of the limit other packs have taken. */
export async function writePack<K extends Kind>(
  git: Git,
  file: string,
  pack: { kind: K; header: Header<K>; content: PackContent; maxBytes?: number; usedBytes?: number },
): Promise<void> {
  const { kind, header, content, maxBytes = limits.packBytes } = pack;
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    yield framed(kind, header);
    let bytes = pack.usedBytes ?? 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxBytes) {
        throw new PackTooLarge(
          `The packed files are over the limit of ${maxBytes / 2 ** 20} MiB. Keep the largest ones out of git.`,
        );
      }
      yield chunk;
    }
  }
  const { deltas = 0 } = content;
  const flags = 'objects' in content ? [] : [deltas > 0 ? '--thin' : '--revs'];
  const bigFile = `core.bigFileThreshold=${deltas > 0 ? BIG_FILE.withDeltas : BIG_FILE.whole}`;
  try {
    await git.bytes(['-c', bigFile, ...PACK_OBJECTS, `--window=${deltas}`, ...flags], {
      input: 'objects' in content ? content.objects : `${content.revisions.join('\n')}\n`,
      sink: (chunks) => pipeline(limited(chunks), createWriteStream(file)),
    });
  } catch (error) {
    // A file with no name cannot be removed, and need not be.
    await rm(file, { force: true }).catch(() => undefined);
    throw error;
  }
}

/** `start` is where the git pack begins. */
export type PackFile<K extends Kind> = { file: string; header: Header<K>; start: number };

export async function openPack<K extends Kind>(file: string, kind: K): Promise<PackFile<K>> {
  const line = await firstLine(createReadStream(file, { end: HEADER_BYTES }));
  return { file, header: parseHeader(line.toString(), kind), start: line.length + 1 };
}

const bodyOf = ({ file, start }: PackFile<Kind>): Readable => createReadStream(file, { start, highWaterMark: 2 ** 20 });

/** Adds a pack's objects to the repo as a pack, and gives git's name for that. A base with no tags has none. */
export async function indexPack(git: Git, pack: PackFile<Kind>): Promise<string | undefined> {
  if ('parts' in pack.header && (await stat(pack.file)).size === pack.start) return undefined;
  return (await git.text(['index-pack', '--stdin', '--fix-thin'], { input: bodyOf(pack) })).split('\t')[1];
}

/** As loose objects. A run makes many small packs, and git slows down with each one that it keeps. */
export async function unpack(git: Git, pack: PackFile<Kind>): Promise<void> {
  await git.bytes(['unpack-objects', '-q'], { input: bodyOf(pack) });
}

/** Adds a pack file's objects to a repo that has those that it stands on, and gives its header. */
export async function readPack<K extends Kind>(git: Git, file: string, kind: K): Promise<Header<K>> {
  const pack = await openPack(file, kind);
  await indexPack(git, pack);
  return pack.header;
}

async function firstLine(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    const end = chunk.indexOf('\n');
    chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
    if (end >= 0) break;
  }
  return Buffer.concat(chunks);
}

function parseHeader<K extends Kind>(line: string, kind: K): Header<K> {
  const foreign = new BadInput(`This is not a ${kind} pack of Zombie Runtime, or it is damaged.`);
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    throw foreign;
  }
  const mark = Mark.safeParse(json).data;
  if (mark && mark.zombie_pack > VERSION) {
    throw new BadInput(`This pack has version ${mark.zombie_pack}, from a newer Zombie Runtime. Upgrade to read it.`);
  }
  const header = headers[kind].safeParse(json);
  if (mark?.kind !== kind || !header.success) throw foreign;
  return header.data as Header<K>;
}
