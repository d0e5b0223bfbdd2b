import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { LiveFolder } from '@zombie/checkout';
import { BlobRef, limits, type Blobs } from '@zombie/contracts';
import { z } from 'zod';

// A session pack is one line of JSON, then the new bytes of its files, gzipped. Stored runs hold these.

/** Each file is the first `keep` bytes that it had, and then `add` new ones. One that is gone has neither. */
const Header = z.object({
  zombie_session: z.literal(1),
  previous: BlobRef.nullable(),
  files: z.array(z.object({ path: z.string(), keep: z.int().nonnegative(), add: z.int().nonnegative() })),
});

const PLAIN_NAME = /^[\w@%+=,.: -]+$/;
const MAX_DEPTH = 12;
const NOTHING = Buffer.alloc(0);

/** An outside agent's conversation files as last saved. Agents append to them, so a save holds only the new ends. */
export class SessionFiles {
  /** By path: the size and time at which it was last read. */
  private readonly stamps = new Map<string, string>();

  private constructor(
    private readonly blobs: Blobs,
    public head: BlobRef | null,
    public files: ReadonlyMap<string, Buffer>,
  ) {}

  static async load(blobs: Blobs, head: BlobRef | null): Promise<SessionFiles> {
    const packs: { files: z.infer<typeof Header>['files']; bytes: Buffer }[] = [];
    for (let ref = head; ref;) {
      const pack = Buffer.from(await blobs.get(ref));
      const { previous, files } = Header.parse(JSON.parse(pack.toString('utf8', 0, pack.indexOf('\n'))));
      packs.push({ files, bytes: await promisify(gunzip)(pack.subarray(pack.indexOf('\n') + 1)) });
      ref = previous;
    }
    const pieces = new Map<string, Buffer[]>();
    for (const { files, bytes } of packs.reverse()) {
      let at = 0;
      for (const { path, keep, add } of files) {
        const own = (keep > 0 && pieces.get(path)) || [];
        own.push(bytes.subarray(at, (at += add)));
        if (keep + add > 0) pieces.set(path, own);
        else pieces.delete(path);
      }
    }
    return new SessionFiles(blobs, head, new Map([...pieces].map(([path, own]) => [path, Buffer.concat(own)])));
  }

  /** Stores what has changed in `folder` of `home`. The agent is writing there, so no link is followed. */
  async save(home: string, folder: string): Promise<void> {
    const { now, stamps } = this.read(new LiveFolder(home), folder);
    // An agent that has wiped them cannot resume from nothing.
    if (now.size === 0) return;
    const changes = [...new Set([...this.files.keys(), ...now.keys()])].flatMap((path) => {
      const [was, is] = [this.files.get(path) ?? NOTHING, now.get(path) ?? NOTHING];
      const keep = was === is || was.equals(is.subarray(0, was.length)) ? was.length : 0;
      return keep === was.length && keep === is.length ? [] : [{ path, keep, bytes: is.subarray(keep) }];
    });
    if (changes.length > 0) {
      const files = changes.map(({ path, keep, bytes }) => ({ path, keep, add: bytes.length }));
      const header = JSON.stringify({ zombie_session: 1, previous: this.head, files } satisfies z.infer<typeof Header>);
      const body = await promisify(gzip)(Buffer.concat(changes.map(({ bytes }) => bytes)));
      this.head = await this.blobs.put(Buffer.concat([Buffer.from(`${header}\n`), body]));
    }
    this.files = now;
    for (const [path, stamp] of stamps) this.stamps.set(path, stamp);
  }

  /** Past the limits, a file stays as it was last saved. */
  private read(home: LiveFolder, top: string): { now: Map<string, Buffer>; stamps: Map<string, string> } {
    const [now, stamps] = [new Map<string, Buffer>(), new Map<string, string>()];
    let [room, looks] = [limits.agentSessionBytes, 2 * limits.agentSessionFiles];
    const visit = (folder: string, depth: number): void => {
      for (const name of home.names(`${top}${folder}`).filter((each) => PLAIN_NAME.test(each))) {
        const path = `${folder}/${name}`;
        const stats = looks-- > 0 ? home.peek(top + path) : undefined;
        if (stats?.isDirectory() && depth < MAX_DEPTH) visit(path, depth + 1);
        if (!stats?.isFile() || now.size >= limits.agentSessionFiles) continue;
        const [known, stamp] = [this.files.get(path), `${stats.size} ${stats.ctimeMs}`];
        const bytes = (known && this.stamps.get(path) === stamp ? known : home.read(top + path, room)) ?? known;
        if (!bytes?.length) continue;
        room -= bytes.length;
        now.set(path, bytes);
        stamps.set(path, stamp);
      }
    };
    visit('', 0);
    return { now, stamps };
  }
}
