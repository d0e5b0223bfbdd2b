import { z } from 'zod';
import { MemoryCategory, MemoryEntry, MemoryKey, MemorySince } from './memory';
import type { Rpc } from './messages';
import { ZombieName } from './names';
import { Caps } from './profile';

const Limit = z.coerce.number().int().min(1).max(1000).default(100);
const NOT_A_CURSOR = 'must be a next_cursor from an earlier page';
const NextCursor = z.string().nullable();

/** For a list that is in the order of its names. */
export const NameQuery = z.strictObject({ limit: Limit, cursor: z.string().max(64, NOT_A_CURSOR).optional() });
export type NameQuery = z.infer<typeof NameQuery>;

export const TokenRole = z.enum(['admin', 'read', 'trigger']);

const TokenName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.@-]{0,63}$/, 'use 1 to 64 letters, digits or "._@-", starting with a letter or digit')
  .refine((name) => !name.startsWith('tok_'), 'only ids start with "tok_"');

export const NewToken = z
  .strictObject({
    name: TokenName,
    role: TokenRole,
    zombie: ZombieName.optional(),
    request_id: z
      .string({ error: 'give a random text, and the same one if you send the request again' })
      .min(1)
      .max(200)
      .describe('Sending it again replaces the token that it made before, which you may never have seen.'),
  })
  .refine(({ role, zombie }) => role !== 'trigger' || zombie, 'A trigger token needs the zombie that it may wake.')
  .refine(({ role, zombie }) => role === 'trigger' || !zombie, 'Only a trigger token can be tied to one zombie.');
export type NewToken = z.infer<typeof NewToken>;

export const TokenInfo = z.object({
  id: z.string(),
  name: z.string(),
  role: TokenRole,
  /** The one zombie that a `trigger` token may wake. */
  zombie: z.string().nullable(),
  created_at: z.iso.datetime(),
});
export type TokenInfo = z.infer<typeof TokenInfo>;

export const IssuedToken = TokenInfo.extend({ token: z.string() });
export type IssuedToken = z.infer<typeof IssuedToken>;

export const TokenPage = z.object({ items: z.array(TokenInfo), next_cursor: NextCursor });
export type TokenPage = z.infer<typeof TokenPage>;

export const MemoryFilter = z.strictObject({
  category: MemoryCategory.optional(),
  /** An entry must have all of them. */
  tag: z.union([z.string(), z.array(z.string())]).optional(),
  since: MemorySince.optional(),
});
export type MemoryFilter = z.infer<typeof MemoryFilter>;

export const MemoryQuery = MemoryFilter.extend({
  limit: Limit,
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, NOT_A_CURSOR)
    .optional(),
});
export type MemoryQuery = z.infer<typeof MemoryQuery>;

/** A key is any text, which a path cannot carry. */
export const MemoryKeyQuery = z.strictObject({ key: MemoryKey, category: MemoryCategory.optional() });
export type MemoryKeyQuery = z.infer<typeof MemoryKeyQuery>;

export const MemoryPage = z.object({ items: z.array(MemoryEntry), next_cursor: NextCursor });
export type MemoryPage = z.infer<typeof MemoryPage>;

export const BudgetWindow = z.object({
  cap_dollars: z.number().nullable(),
  spent_dollars: z.number(),
  /** The cap less what is spent and held. */
  left_dollars: z.number().nullable(),
  full: z.boolean(),
  /** When a full cap has room again. Null when waiting does not help. */
  frees_at: z.iso.datetime().nullable(),
});
export type BudgetWindow = z.infer<typeof BudgetWindow>;

export const Statement = z.object({
  daily: BudgetWindow,
  monthly: BudgetWindow,
  run_cap_dollars: z.number().nullable(),
  held_dollars: z.number(),
});
export type Statement = z.infer<typeof Statement>;

export const ZombieBudget = z.object({ zombie: ZombieName, installed: z.boolean(), ...Statement.shape });
export type ZombieBudget = z.infer<typeof ZombieBudget>;

export const BudgetPage = z.object({ items: z.array(ZombieBudget), next_cursor: NextCursor });
export type BudgetPage = z.infer<typeof BudgetPage>;

const OfZombie = z.object({ zombie: ZombieName });

/** What an operator asks of the memory service and the ledger. Each is safe to repeat. */
export const operatorRpc = {
  /** Drops all of a zombie's private memory. */
  forgetZombie: { subject: 'zombie.rpc.memory.forget-zombie', request: OfZombie, reply: z.object({}) },
  listMemory: {
    subject: 'zombie.rpc.memory.list',
    request: OfZombie.extend({ query: MemoryQuery }),
    reply: MemoryPage,
  },
  /** The narrowest entry with the key, and every category that has one. */
  findMemory: {
    subject: 'zombie.rpc.memory.find',
    request: OfZombie.extend(MemoryKeyQuery.shape),
    reply: z.object({ entry: MemoryEntry.nullable(), categories: z.array(MemoryCategory) }),
  },
  forgetMemory: {
    subject: 'zombie.rpc.memory.forget',
    request: OfZombie.extend({ key: MemoryKey, category: MemoryCategory }),
    reply: z.object({}),
  },
  /** The names that the ledger knows. */
  accounts: { subject: 'zombie.rpc.ledger.accounts', request: z.object({}), reply: z.array(ZombieName) },
  /** Without `caps`, those of the last ask count. Null if there was none. */
  statement: {
    subject: 'zombie.rpc.ledger.statement',
    request: OfZombie.extend({ caps: Caps.optional() }),
    reply: Statement.nullable(),
  },
} as const satisfies Record<string, Rpc<z.ZodType, z.ZodType>>;
