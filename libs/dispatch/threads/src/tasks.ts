import { ThreadId, ZombieName } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';
import { z } from 'zod';

/** `take` brings a thread's messages to its run, `speak` posts for it, and `watch` keeps its status current. */
const Task = z.enum(['take', 'speak', 'watch']);
export type Task = z.infer<typeof Task>;

export const ThreadWork = z.object({
  zombie: ZombieName,
  id: ThreadId,
  task: Task,
  /** The task was under way when this was asked, and may have looked already. So this asks again once it has ended. */
  behind: z.int().optional(),
});
export type ThreadWork = z.infer<typeof ThreadWork>;

type Ref = Pick<ThreadWork, 'zombie' | 'id'>;

const keyOf = ({ zombie, id }: Ref, task: Task): string => `${zombie}.${id}.${task}`;

/** Has the task done from its start after now. A queue has one message for a key, so one worker does it at a time. */
export async function ask(streams: Streams, { zombie, id }: Ref, task: Task): Promise<void> {
  const key = keyOf({ zombie, id }, task);
  const work: ThreadWork = { zombie, id, task };
  while (!(await streams.addOnce('thread_work', key, work))) {
    // One that is there goes on watching.
    if (task === 'watch') return;
    const behind = (await streams.last('thread_work', key))?.position;
    if (behind) return void (await streams.addOnce('thread_work', `${key}.${behind}`, { ...work, behind }));
  }
}

/** For work that is `behind`. Whether the task has begun anew since. */
export async function askAgain(streams: Streams, { behind, ...work }: ThreadWork): Promise<boolean> {
  const key = keyOf(work, work.task);
  const present = await streams.last('thread_work', key);
  if (present && present.position === behind) return false;
  if (!present) await streams.addOnce('thread_work', key, work);
  return true;
}
