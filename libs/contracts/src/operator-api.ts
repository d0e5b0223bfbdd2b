import { z } from 'zod';
import type { Rpc } from './messages';
import { ZombieName } from './names';

/** What an operator asks of the memory service and the ledger. */
export const operatorRpc = {
  /** Drops all of a zombie's private memory. Safe to repeat. */
  forgetZombie: {
    subject: 'zombie.rpc.memory.forget-zombie',
    request: z.object({ zombie: ZombieName }),
    reply: z.object({}),
  },
} satisfies Record<string, Rpc<z.ZodType, z.ZodType>>;
