import type { ContextKnobs } from '@zombie/contracts';
import type { EventData } from './events';
import type { Stage } from './state';

export type Notice = EventData<'notice_added'>;

export const notice = (reason: Notice['reason'], text: string): Notice => ({ reason, text: `[Runtime: ${text}]` });

export const checkpointRequired: Notice = notice(
  'checkpoint_required',
  'the context is full. Call stage_checkpoint now, with what you found, what is done and what comes next.',
);

export const stuckWarning: Notice = notice(
  'stuck',
  'you are repeating the same calls with the same results. Try something else, or say what blocks you. If you are ' +
    'waiting for something, put a sleep between your looks. If you go on like this, the run ends.',
);

export const replyUnusable = (why: NonNullable<Stage['unusable']>): Notice =>
  notice(
    'reply_unusable',
    why === 'truncated'
      ? 'your reply was cut off at the output limit, and none of its tool calls ran. Go on in smaller steps.'
      : 'your reply was malformed and was discarded, and none of its tool calls ran. Try again.',
  );

/** The advice that is due after the calls made so far, if any. */
export function reminder({ counted, reminded }: Stage, knobs: ContextKnobs): Notice | undefined {
  const due = (every: number, last: number): boolean => Math.floor(counted / every) > Math.floor(last / every);
  if (due(knobs.memory_checkpoint_every, reminded.snapshot)) {
    return notice(
      'store_snapshot',
      'with your next calls, save a snapshot of your findings: memory_store, key "snapshot", category "conversation".',
    );
  }
  if (due(knobs.tool_window, reminded.checkpoint)) {
    return notice(
      'consider_checkpoint',
      `${counted} tool calls so far. Unless you are about to finish, compact your findings with stage_checkpoint.`,
    );
  }
  return undefined;
}
