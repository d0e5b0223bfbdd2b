import { finished, type Readable } from 'node:stream';
import { HttpException } from '@nestjs/common';
import { limits } from '@zombie/contracts';

const DEADLINE_SECONDS = 60;
// What it costs to hold a chunk, however few its bytes.
const CHUNK_OVERHEAD_BYTES = 512;

export const tooLarge = (): HttpException =>
  new HttpException(`The body is over the limit of ${limits.payloadBytes / 2 ** 20} MB. Send less, or a link.`, 413);

interface Upload {
  held: number;
  fail(error: Error): void;
}

/** Reads request bodies into memory, holding at most `capacity` bytes for all of them together. */
export class Bodies {
  private readonly uploads = new Set<Upload>();
  private held = 0;

  constructor(private readonly capacity: number) {}

  /** Rejects with an HttpException, and drops the rest of that body as it comes. */
  read(stream: Readable): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const release = (): void => {
        if (!this.uploads.delete(upload)) return;
        clearTimeout(deadline);
        this.held -= upload.held;
        chunks.length = 0;
      };
      const fail = (error: Error): void => {
        release();
        reject(error);
      };
      const upload: Upload = { held: 0, fail };
      const deadline = setTimeout(
        () => fail(new HttpException(`The body took more than ${DEADLINE_SECONDS} s to arrive.`, 408)),
        DEADLINE_SECONDS * 1000,
      );
      this.uploads.add(upload);
      stream.on('data', (chunk: Buffer) => {
        if (!this.uploads.has(upload)) return;
        if ((bytes += chunk.length) > limits.payloadBytes) return fail(tooLarge());
        chunks.push(chunk);
        this.hold(upload, chunk.length + CHUNK_OVERHEAD_BYTES);
      });
      finished(stream, (error) => {
        if (error) return fail(new HttpException('The body was cut off.', 400));
        resolve(Buffer.concat(chunks));
        release();
      });
    });
  }

  /** The largest gives way, so that a few stalled uploads cannot keep ordinary deliveries out. */
  private hold(upload: Upload, bytes: number): void {
    upload.held += bytes;
    this.held += bytes;
    while (this.held > this.capacity) {
      const largest = [...this.uploads].reduce((one, other) => (other.held > one.held ? other : one));
      largest.fail(new HttpException('Too many large bodies are arriving at once. Try again in a second.', 429));
    }
  }
}
