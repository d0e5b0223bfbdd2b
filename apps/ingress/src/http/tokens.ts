import { createHash, timingSafeEqual } from 'node:crypto';
import type { Bucket, Bus } from '@zombie/messaging';
import { z } from 'zod';
import type { Access } from './route';

export const StoredToken = z.object({
  id: z.string(),
  name: z.string(),
  role: z.enum(['admin', 'read', 'trigger']),
  /** The one zombie that a `trigger` token may wake. */
  zombie: z.string().nullable(),
  created_at: z.iso.datetime(),
});
export type StoredToken = z.infer<typeof StoredToken>;

/** Who is calling. The server's own token has no name, and its bearer says who they are. */
export type Caller = Pick<StoredToken, 'role' | 'zombie'> & { name: string | null };

export const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

export function mayAccess({ role, zombie }: Caller, access: Access, target: string | undefined): boolean {
  if (role === 'admin') return true;
  return role === access && (role !== 'trigger' || zombie === target);
}

/** Only hashes are stored, and each call looks its token up, so a revocation holds at once. */
export class Tokens {
  private constructor(
    /** By the token's hash. */
    readonly stored: Bucket<StoredToken>,
    private readonly ownHash: Buffer,
  ) {}

  static async open(bus: Bus, ownToken: string): Promise<Tokens> {
    return new Tokens(await bus.bucket('tokens', StoredToken), Buffer.from(hashOf(ownToken)));
  }

  /** `authorization` is the header's value. */
  async identify(authorization: string | undefined): Promise<Caller | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (!token) return undefined;
    const hash = hashOf(token);
    return timingSafeEqual(Buffer.from(hash), this.ownHash)
      ? { role: 'admin', zombie: null, name: null }
      : this.stored.get(hash);
  }
}
