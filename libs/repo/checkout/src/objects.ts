import { createHash, randomUUID, type Hash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createDeflate, deflateSync, inflateSync } from 'node:zlib';

// Starting git takes longer than a whole tool call should, so the few objects of a snapshot are written here.

const FAST = { level: 1 };
const PACK_TYPES: Record<string, number> = { tree: 2, blob: 3 };
/** Git makes a larger pack. It stores only what changed in a file, and holds up nothing else while it does. */
const SMALL_PACK = { objects: 256, bytes: 256 * 1024 };

/** A git folder's loose objects. */
export class LooseObjects {
  /** `sample` is any id of the repo, whose length tells the hash. */
  constructor(
    private readonly folder: string,
    private readonly sample: string,
  ) {}

  idOf(type: 'blob' | 'tree', content: Buffer): string {
    return this.hash().update(`${type} ${content.length}\0`).update(content).digest('hex');
  }

  write(type: 'blob' | 'tree', content: Buffer, id = this.idOf(type, content)): string {
    if (fs.existsSync(this.pathOf(id))) return id;
    const draft = this.draft();
    try {
      fs.writeFileSync(draft, deflateSync(Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]), FAST));
      this.place(draft, id);
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
    return id;
  }

  /** The first `size` bytes of a file, as a blob. Undefined if it has shrunk meanwhile. */
  async stream(file: string, size: number, isDryRun: boolean, signal: AbortSignal): Promise<string | undefined> {
    const [hash, draft, header] = [this.hash(), this.draft(), Buffer.from(`blob ${size}\0`)];
    let bytes = 0;
    async function* framed(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
      hash.update(header);
      yield header;
      for await (const chunk of chunks) {
        hash.update(chunk);
        bytes += chunk.length;
        if (!isDryRun) yield chunk;
      }
    }
    try {
      const source = fs.createReadStream(file, { end: size - 1, highWaterMark: 2 ** 20 });
      const deflate = createDeflate({ ...FAST, chunkSize: 2 ** 20 });
      await pipeline(source, framed, deflate, fs.createWriteStream(draft), { signal });
      if (bytes !== size) return undefined;
      const id = hash.digest('hex');
      if (!isDryRun) this.place(draft, id);
      return id;
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  /** A git pack of these objects. Undefined unless they are few, small and loose. */
  pack(ids: readonly string[]): Buffer | undefined {
    if (ids.length > SMALL_PACK.objects) return undefined;
    const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0');
    header.writeUInt32BE(ids.length, 8);
    const parts: Buffer[] = [header];
    let room = SMALL_PACK.bytes;
    for (const id of ids) {
      const object = this.read(id, room);
      if (!object) return undefined;
      const content = object.subarray(object.indexOf(0) + 1);
      room -= object.length;
      parts.push(entryHeader(object.toString('latin1', 0, 4), content.length), deflateSync(content, FAST));
    }
    const pack = Buffer.concat(parts);
    return Buffer.concat([pack, this.hash().update(pack).digest()]);
  }

  private read(id: string, maxBytes: number): Buffer | undefined {
    const path = this.pathOf(id);
    if ((fs.statSync(path, { throwIfNoEntry: false })?.size ?? Infinity) > maxBytes) return undefined;
    try {
      return inflateSync(fs.readFileSync(path), { maxOutputLength: maxBytes });
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  private hash(): Hash {
    return createHash(this.sample.length === 64 ? 'sha256' : 'sha1');
  }

  private pathOf(id: string): string {
    return join(this.folder, id.slice(0, 2), id.slice(2));
  }

  private draft(): string {
    return join(this.folder, `tmp_obj_${randomUUID()}`);
  }

  private place(draft: string, id: string): void {
    fs.mkdirSync(dirname(this.pathOf(id)), { recursive: true });
    fs.renameSync(draft, this.pathOf(id));
  }
}

/** The type, and the size in four bits and then seven at a time. */
function entryHeader(type: string, size: number): Buffer {
  const bytes = [((PACK_TYPES[type] ?? 0) << 4) | (size & 15)];
  for (let rest = size >> 4; rest > 0; rest >>= 7) bytes.push(rest & 127);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 128 : byte)));
}
