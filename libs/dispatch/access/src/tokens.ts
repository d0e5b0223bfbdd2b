import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { TokenInfo, type Access, type IssuedToken, type NewToken } from '@zombie/api';
import { Conflict, NotFound } from '@zombie/contracts';
import type { Bucket, Bus } from '@zombie/messaging';
import { z } from 'zod';

/** Null once it is revoked. */
const StoredToken = z.object({ info: TokenInfo, hash: z.string(), request_id: z.string() }).nullable();
type StoredToken = z.infer<typeof StoredToken>;

/** Who is calling. The server's own token has no name, and its bearer says who they are. */
export type Caller = Pick<TokenInfo, 'role' | 'zombie'> & { name: string | null };

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');
const hasHash = (token: string, hash: string): boolean =>
  timingSafeEqual(Buffer.from(hashOf(token)), Buffer.from(hash));

// A name has one slot, which its token spells out. So one write issues, replaces or revokes, and one read identifies.
const slotOf = (name: string): string => hashOf(name).slice(0, 16);
const ISSUED = /^zrt_([0-9a-f]{16})[0-9a-f]{64}$/;

const RECHECK_MS = 1000;

export const bearerOf = (authorization: string | undefined): string =>
  /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '';

/** For a response that goes on: calls `cut` once nobody is identified any more. Gives the way to stop watching. */
export function watchCaller(identify: () => Promise<Caller | undefined>, cut: () => void): () => void {
  const timer = setInterval(() => void identify().then((caller) => caller ?? cut(), cut), RECHECK_MS);
  return () => clearInterval(timer);
}

export function mayAccess({ role, zombie }: Caller, access: Access, target: string | undefined): boolean {
  if (role === 'admin') return true;
  if (role === 'approver' && access === 'read') return true;
  return role === access && (role !== 'trigger' || zombie === target);
}

/** Only hashes are stored, and each call looks its token up, so a revocation holds at once. */
export class Tokens {
  private constructor(
    private readonly slots: Bucket<StoredToken>,
    private readonly ownHash: string,
  ) {}

  static async open(bus: Bus, ownToken: string): Promise<Tokens> {
    return new Tokens(await bus.bucket('tokens', StoredToken), hashOf(ownToken));
  }

  /** `authorization` is the header's value. */
  async identify(authorization: string | undefined): Promise<Caller | undefined> {
    const token = bearerOf(authorization);
    if (!token) return undefined;
    if (hasHash(token, this.ownHash)) return { role: 'admin', zombie: null, name: null };
    const slot = ISSUED.exec(token)?.[1];
    const stored = slot && (await this.slots.get(slot));
    return stored && hasHash(token, stored.hash) ? stored.info : undefined;
  }

  watch(authorization: string | undefined, cut: () => void): () => void {
    return watchCaller(() => this.identify(authorization), cut);
  }

  /** The hash of the token that has this name now. The server's own has no name. */
  async currentHash(name: string | null): Promise<string | undefined> {
    return name === null ? this.ownHash : (await this.slots.get(slotOf(name)))?.hash;
  }

  issue({ name, role, zombie, request_id }: NewToken): Promise<IssuedToken> {
    const token = `zrt_${slotOf(name)}${randomBytes(32).toString('hex')}`;
    const id = `tok_${randomBytes(6).toString('hex')}`;
    const info = { id, name, role, zombie: zombie ?? null, created_at: new Date().toISOString() };
    return this.slots.update(slotOf(name), (before) => {
      if (before && before.request_id !== request_id) {
        throw new Conflict(
          `There is a token "${name}" already. Use another name, or "zombiectl token revoke ${name}".`,
        );
      }
      return Promise.resolve({ value: { info, hash: hashOf(token), request_id }, result: { ...info, token } });
    });
  }

  /** By name. */
  async list(): Promise<TokenInfo[]> {
    const stored = await Promise.all((await this.slots.keys('*')).map((slot) => this.slots.get(slot)));
    return stored.flatMap((each) => each?.info ?? []).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async revoke(idOrName: string): Promise<TokenInfo> {
    const name = (await this.list()).find(({ id }) => id === idOrName)?.name ?? idOrName;
    return this.slots.update(slotOf(name), (before) => {
      if (!before || ![before.info.id, before.info.name].includes(idOrName)) {
        throw new NotFound(`There is no token ${JSON.stringify(idOrName)}. "zombiectl token list" shows the tokens.`);
      }
      return Promise.resolve({ value: null, result: before.info });
    });
  }
}
