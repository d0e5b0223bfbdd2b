import { ApprovalId } from '@zombie/contracts';
import { z } from 'zod';
import { Message } from './shapes';

const Id = z.string().regex(/^[A-Z0-9]+$/);

/** `app_mention` and `message` both come for one message, and say the same. */
export const MessageEvent = z.object({
  event: Message.extend({ type: z.enum(['message', 'app_mention']), channel: Id }),
});

/** A press of Approve or Deny. */
export const Press = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: Id, username: z.string().optional() }),
  channel: z.object({ id: Id }),
  message: Message.required({ thread_ts: true }),
  actions: z.tuple([z.object({ action_id: z.enum(['approved', 'denied']), value: ApprovalId, action_ts: z.string() })]),
});
export type Press = z.infer<typeof Press>;
