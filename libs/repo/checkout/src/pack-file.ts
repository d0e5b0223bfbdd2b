import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BadInput, BaseCommit, BlobRef, GitId, limits } from '@zombie/contracts';
import { z } from 'zod';
import type { Git } from './git';
import { LfsLink } from './lfs-list';

// A pack file is one line of JSON, then a git pack that needs no other pack to be read. Stored runs hold these files,
// so every version that was ever written stays readable.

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
    /** Older commits, which other bases share. With them, `shallow` is as it says here. */
    history: z.object({ pack: BlobRef, shallow: z.array(GitId) }).optional(),
  }),
  /** The ancestors of `commit`, less the objects of its own tree. */
  history: z.object({ commit: GitId }),
  /** `head` is set when the tree is that of a later head of the run's branch. */
  changes: z.object({
    tree: GitId,
    previous: BlobRef.nullable(),
    head: BaseCommit.optional(),
    /** The work stands on this tree from here on, as it would on a head's. */
    ground: z.literal(true).optional(),
    lfs: LfsLink.optional(),
  }),
  delivery: z.object({ commit: GitId, base: GitId, lfs: LfsLink.optional() }),
};

type Kind = keyof typeof headers;
export type Header<K extends Kind> = z.infer<(typeof headers)[K]>;

const VERSION = 1;
const HEADER_BYTES = 4 * 1024 * 1024;
const Mark = z.object({ zombie_pack: z.int(), kind: z.string() });

/** Finding deltas would take most of the time. */
const PACK_OBJECTS = [
  ...['-c', 'pack.useBitmaps=false', '-c', 'pack.packSizeLimit=0', '-c', 'core.bigFileThreshold=16m'],
  ...['pack-objects', '--stdout', '--quiet', '--window=0', '--compression=1'],
];

export class PackTooLarge extends BadInput {}

/**
 * The same objects give the same bytes, and so one blob, however the repo happens to store them. `asStored` gives that
 * up, to copy them many times faster.
 */
export type PackContent = { objects: string[]; asStored?: boolean } | { revisions: string[] };

export const framed = <K extends Kind>(kind: K, header: Header<K>, pack: Buffer = Buffer.alloc(0)): Buffer =>
  Buffer.concat([Buffer.from(`${JSON.stringify({ zombie_pack: VERSION, kind, ...header })}\n`), pack]);

export async function writePack<K extends Kind>(
  git: Git,
  file: string,
  pack: { kind: K; header: Header<K>; content: PackContent; maxBytes?: number },
): Promise<void> {
  const { kind, header, content, maxBytes = limits.packBytes } = pack;
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    yield framed(kind, header);
    let bytes = 0;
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
  const [flags, lines] = 'objects' in content ? [[], content.objects] : [['--revs'], content.revisions];
  const form = 'objects' in content && content.asStored ? '--delta-base-offset' : '--no-reuse-object';
  try {
    await git.bytes([...PACK_OBJECTS, form, ...flags], {
      input: `${lines.join('\n')}\n`,
      sink: (chunks) => pipeline(limited(chunks), createWriteStream(file)),
    });
  } catch (error) {
    // A file with no name cannot be removed, and need not be.
    await rm(file, { force: true }).catch(() => undefined);
    throw error;
  }
}

/** Adds a pack file's objects to the repo, and gives its header. */
export async function readPack<K extends Kind>(git: Git, file: string, kind: K): Promise<Header<K>> {
  const line = await firstLine(createReadStream(file, { end: HEADER_BYTES }));
  const header = parseHeader(line.toString(), kind);
  // A run makes many small packs, and git slows down with each one that it keeps.
  const command = kind === 'changes' ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
  await git.bytes(command, { input: createReadStream(file, { start: line.length + 1, highWaterMark: 2 ** 20 }) });
  return header;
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
