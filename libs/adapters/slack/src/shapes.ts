import { z } from 'zod';

const Ts = z.string().regex(/^\d+\.\d{6}$/);

/** Slack's timestamps are a message's id within its channel. As numbers, they keep their order. */
export const tsAt = (ms: number): string => (ms / 1000).toFixed(6);
export const msOf = (ts: string): number => Number(ts) * 1000;

export const Message = z.object({
  ts: Ts,
  thread_ts: Ts.optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().nullish(),
  username: z.string().optional(),
  bot_profile: z.object({ name: z.string().optional() }).nullish(),
  text: z.string().default(''),
  edited: z.object({}).optional(),
  latest_reply: Ts.optional(),
  blocks: z.array(z.looseObject({ type: z.string(), block_id: z.string().optional() })).optional(),
  attachments: z.array(z.unknown()).optional(),
  files: z.array(z.object({ name: z.string().nullish() })).optional(),
});
export type Message = z.infer<typeof Message>;

export const Person = z.object({
  id: z.string(),
  name: z.string().optional(),
  team_id: z.string().optional(),
  deleted: z.boolean().optional(),
  is_bot: z.boolean().optional(),
  is_restricted: z.boolean().optional(),
  is_ultra_restricted: z.boolean().optional(),
  is_stranger: z.boolean().optional(),
  enterprise_user: z.object({ enterprise_id: z.string(), teams: z.array(z.string()).optional() }).optional(),
});
export type Person = z.infer<typeof Person>;

/** The bot, as `auth.test` describes it. */
export const Self = z.object({
  user_id: z.string(),
  user: z.string(),
  bot_id: z.string(),
  team_id: z.string(),
  url: z.url(),
  response_metadata: z.object({ scopes: z.array(z.string()).optional() }),
});
export type Self = z.infer<typeof Self>;
