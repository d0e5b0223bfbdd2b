import { z } from 'zod';
import { CapsChange } from './ledger';
import { MemoryCategory, MemoryEntry, MemoryKey, MemorySince } from './memory';
import type { Rpc } from './messages';
import { ZombieName } from './names';
import { Limit, NextCursor, NOT_A_CURSOR } from './paging';
import { Caps } from './profile';

/** Picks the entries that belong to no repo. */
export const NO_REPO = 'none';

/** A repo as an entry names it, one of its URLs, or `none`. */
const MemoryRepo = z.string().min(1).optional().describe('A repo as an entry names it, one of its URLs, or `none`.');

export const MemoryFilter = z.strictObject({
  category: MemoryCategory.optional().describe('Only this category.'),
  repo: MemoryRepo,
  tag: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe('Only entries with all of these tags.'),
  since: MemorySince.optional().describe('Only entries stored since this ISO 8601 date or time.'),
});
export type MemoryFilter = z.infer<typeof MemoryFilter>;

export const MemoryQuery = MemoryFilter.extend({
  limit: Limit,
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, NOT_A_CURSOR)
    .optional()
    .describe('The `next_cursor` of the page before.'),
});
export type MemoryQuery = z.infer<typeof MemoryQuery>;

/** A key is any text, which a path cannot carry. */
export const MemoryKeyQuery = z.strictObject({
  key: MemoryKey.describe("The entry's key."),
  category: MemoryCategory.optional().describe('Its category, where several have the key.'),
  repo: MemoryRepo,
});
export type MemoryKeyQuery = z.infer<typeof MemoryKeyQuery>;

export const MemoryPage = z.object({ items: z.array(MemoryEntry), next_cursor: NextCursor });
export type MemoryPage = z.infer<typeof MemoryPage>;

export const BudgetWindow = z.object({
  cap_dollars: z.number().nullable().describe('The cap, if there is one.'),
  spent_dollars: z.number().describe('The spend that has been booked.'),
  left_dollars: z.number().nullable().describe('The cap less what is spent and held.'),
  full: z.boolean().describe('The cap is spent, or has no room for the request that was last refused.'),
  frees_at: z.iso.datetime().nullable().describe('When a full cap has room again. Null when only a higher cap helps.'),
});
export type BudgetWindow = z.infer<typeof BudgetWindow>;

export const Statement = z.object({
  daily: BudgetWindow.describe('The rolling 24 hours.'),
  monthly: BudgetWindow.describe('The UTC month.'),
  run_cap_dollars: z.number().nullable().describe('The cap of each run, if there is one.'),
  held_dollars: z.number().describe('Set aside for running stages. What they spend is booked when they top up or end.'),
});
export type Statement = z.infer<typeof Statement>;

export const CapWarning = z.object({
  cap: z.enum(['daily', 'monthly']).describe('Which cap.'),
  cap_dollars: z.number().describe('Its size.'),
  percent: z.int().describe('How much of it is spent, rounded down.'),
  full: z.boolean().describe('Runs fail for want of money.'),
  message: z.string().describe('How much of it is spent, and the fix.'),
});
export type CapWarning = z.infer<typeof CapWarning>;

export const InstallationStatement = Statement.omit({ run_cap_dollars: true }).extend({
  warnings: z.array(CapWarning).describe('One for each cap that is full, or of which 80% is spent.'),
});
export type InstallationStatement = z.infer<typeof InstallationStatement>;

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
  /** The narrowest entry with the key, and every category and repo that has one. */
  findMemory: {
    subject: 'zombie.rpc.memory.find',
    request: OfZombie.extend(MemoryKeyQuery.shape),
    reply: z.object({ entry: MemoryEntry.nullable(), categories: z.array(MemoryCategory), repos: z.array(z.string()) }),
  },
  forgetMemory: {
    subject: 'zombie.rpc.memory.forget',
    request: OfZombie.extend({ key: MemoryKey, category: MemoryCategory, repo: MemoryEntry.shape.repo }),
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
  installation: { subject: 'zombie.rpc.ledger.installation', request: z.object({}), reply: InstallationStatement },
  setCaps: { subject: 'zombie.rpc.ledger.set-caps', request: CapsChange, reply: InstallationStatement },
} as const satisfies Record<string, Rpc<z.ZodType, z.ZodType>>;
