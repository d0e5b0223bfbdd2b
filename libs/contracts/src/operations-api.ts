import { z } from 'zod';

/** A message that no worker could handle. `deadly`: its workers died. `refused`: a notification's receiver wants none. */
export const SetAsideMessage = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  queue: z.string(),
  subject: z.string(),
  run: z.string().nullable(),
  cause: z.enum(['failing', 'malformed', 'deadly', 'refused']),
  tries: z.int(),
  error: z.string(),
});
export type SetAsideMessage = z.infer<typeof SetAsideMessage>;

/** On the queue of notifications, for the executor to tell a run's people of. */
export const SetAsideNotice = z.object({ set_aside: SetAsideMessage.extend({ run: z.string() }) });
export type SetAsideNotice = z.infer<typeof SetAsideNotice>;

/** `effect` says what is held up for as long as it lies there. */
export const SetAsideView = SetAsideMessage.extend({ zombie: z.string().nullable(), effect: z.string() });
export type SetAsideView = z.infer<typeof SetAsideView>;

export const SetAsidePage = z.object({ items: z.array(SetAsideView), next_cursor: z.string().nullable() });
export type SetAsidePage = z.infer<typeof SetAsidePage>;

/** With secrets masked. */
export const SetAsideDetail = SetAsideView.extend({ body: z.string() });
export type SetAsideDetail = z.infer<typeof SetAsideDetail>;

/** The disk that holds the store. `problem` is why triggers are refused, if they are. */
export const DiskReport = z.object({
  free_bytes: z.number(),
  reserve_bytes: z.number(),
  problem: z.string().nullable(),
});
export type DiskReport = z.infer<typeof DiskReport>;
