import { z } from 'zod';
import { CronCall, ToolResult } from './agent-tools';
import { MemoryOwner } from './memory';
import { ZombieName } from './names';

export const ScheduleView = z.object({
  id: z.string(),
  set_by: z.enum(['bundle', 'agent']),
  /** Null for one that fires once. */
  expression: z.string().nullable(),
  timezone: z.string(),
  command: z.string().nullable(),
  next_at: z.iso.datetime().nullable(),
});
export type ScheduleView = z.infer<typeof ScheduleView>;

export const cronRpc = {
  /** `number` is the call's place in its run, so a repeat has the same one. */
  tool: {
    subject: 'zombie.rpc.scheduler.cron-tool',
    request: z.object({ owner: MemoryOwner, number: z.int().positive(), call: CronCall }),
    reply: ToolResult,
  },
  schedules: {
    subject: 'zombie.rpc.scheduler.schedules',
    request: z.object({ zombie: ZombieName }),
    reply: z.object({ items: z.array(ScheduleView) }),
  },
} as const;
