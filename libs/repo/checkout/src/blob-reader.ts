import { PassThrough } from 'node:stream';
import type { Git } from './git';

/** Long enough for the next job of a run, which follows at once. */
const IDLE_MS = 100;
/** An object's header, or that of a link which leads to none. Either is followed by so many bytes and a newline. */
const HEADER = /^(?:[0-9a-f]+ )?([a-z]+) (\d+)$/;

/** `bytes` are the first of its `size`. */
export type BlobStart = { bytes: Buffer; size: number };
type Question = { maxBytes: number; resolve: (blob?: BlobStart) => void; reject: (error: unknown) => void };
type Batch = { input: PassThrough; open: Question[]; idle?: NodeJS.Timeout };

/** Reads blobs through one git process while they are asked for, since starting git takes longer than most reads. */
export class BlobReader {
  private batch: Batch | undefined;

  constructor(private readonly git: Git) {}

  /** `name` is an id or `TREE:PATH`, through symlinks that stay in the tree. Undefined for what is no blob. */
  async read(name: string, maxBytes: number, signal: AbortSignal): Promise<BlobStart | undefined> {
    signal.throwIfAborted();
    if (/[\r\n\0]/.test(name)) return undefined;
    const batch = (this.batch ??= this.start());
    clearTimeout(batch.idle);
    batch.input.write(`${name}\n`);
    const blob = await new Promise<BlobStart | undefined>((resolve, reject) =>
      batch.open.push({ maxBytes, resolve, reject }),
    );
    signal.throwIfAborted();
    return blob;
  }

  private start(): Batch {
    const batch: Batch = { input: new PassThrough(), open: [] };
    const end = (): void => {
      if (this.batch === batch) this.batch = undefined;
      batch.input.end();
    };
    const sink = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      try {
        for await (const blob of blobsIn(chunks, () => batch.open[0]?.maxBytes ?? 0)) {
          batch.open.shift()?.resolve(blob);
          if (batch.open.length === 0) batch.idle = setTimeout(end, IDLE_MS);
        }
      } finally {
        end();
      }
    };
    const fail = (error: unknown): void => {
      end();
      for (const { reject } of batch.open.splice(0)) reject(error);
    };
    this.git
      .bytes(['cat-file', '--batch', '--follow-symlinks'], { input: batch.input, sink })
      .then(() => fail(new Error('git cat-file ended before it had answered.')), fail);
    return batch;
  }
}

/** One result for each answer of `git cat-file --batch`. */
async function* blobsIn(chunks: AsyncIterable<Buffer>, maxBytes: () => number): AsyncGenerator<BlobStart | undefined> {
  let header = '';
  let body: (BlobStart & { isBlob: boolean; seen: number }) | undefined;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      if (body) {
        const part = chunk.subarray(0, body.size + 1 - body.seen);
        part.copy(body.bytes, Math.min(body.seen, body.bytes.length));
        chunk = chunk.subarray(part.length);
        if ((body.seen += part.length) <= body.size) continue;
        yield body.isBlob ? { bytes: body.bytes, size: body.size } : undefined;
        body = undefined;
        continue;
      }
      const end = chunk.indexOf('\n');
      header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
      if (end < 0) break;
      const [, type, digits] = HEADER.exec(header) ?? [];
      [chunk, header] = [chunk.subarray(end + 1), ''];
      const size = Number(digits);
      if (type) body = { bytes: Buffer.alloc(Math.min(size, maxBytes())), size, isBlob: type === 'blob', seen: 0 };
      else yield undefined;
    }
  }
}
