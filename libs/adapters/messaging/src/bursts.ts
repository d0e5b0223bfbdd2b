// An agent's request is its last one and a little more, so a tunnel leaves out what stands where it stood before.

const BLOCK_BYTES = 4096;
const REMEMBERED_BYTES = 2 * 1024 * 1024;
/** Whether the piece begins a burst, where its gap starts, and how long that is. */
const HEADER_BYTES = 9;

/** What has gone one way through a tunnel. A burst is all that goes before something comes back. */
export class Bursts {
  private earlier: Buffer = Buffer.alloc(0);
  private pieces: Buffer[] = [];
  private at = 0;

  /** The piece without its first run of blocks that the last burst had in the same place. */
  pack(piece: Buffer, isFirst: boolean): Buffer {
    if (isFirst) this.begin();
    const earlier = this.earlier.subarray(this.at);
    const repeats = (from: number): boolean => {
      const to = Math.min(from + BLOCK_BYTES, piece.length);
      return to <= earlier.length && piece.compare(earlier, from, to, from, to) === 0;
    };
    let from = 0;
    while (from < piece.length && !repeats(from)) from = Math.min(from + BLOCK_BYTES, piece.length);
    let to = from;
    while (to < piece.length && repeats(to)) to = Math.min(to + BLOCK_BYTES, piece.length);
    this.add(piece);
    const header = Buffer.alloc(HEADER_BYTES, Number(isFirst));
    header.writeUInt32BE(from, 1);
    header.writeUInt32BE(to - from, 5);
    return Buffer.concat([header, piece.subarray(0, from), piece.subarray(to)]);
  }

  /** Throws for a message that is too short to be one. */
  unpack(packed: Buffer): Buffer {
    const [from, length, kept] = [packed.readUInt32BE(1), packed.readUInt32BE(5), packed.subarray(HEADER_BYTES)];
    if (packed[0]) this.begin();
    const gap = this.earlier.subarray(this.at + from, this.at + from + length);
    const piece = Buffer.concat([kept.subarray(0, from), gap, kept.subarray(from)]);
    this.add(piece);
    return piece;
  }

  private begin(): void {
    [this.earlier, this.pieces, this.at] = [Buffer.concat(this.pieces), [], 0];
  }

  private add(piece: Buffer): void {
    if (this.at < REMEMBERED_BYTES) this.pieces.push(piece);
    this.at += piece.length;
  }
}
