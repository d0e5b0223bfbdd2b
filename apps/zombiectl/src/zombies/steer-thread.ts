import { AnswerProgress, type EntryView, type MessageAccepted } from '@zombie/api';
import { BadInput, Conflict, messageOf, type RunRecord } from '@zombie/contracts';
import { deliverOwed } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import type { RunEvent } from '@zombie/log';
import { note, progress } from '@zombie/terminal';
import type { Api } from '../client/api';
import { DelayNotices } from '../client/delay-notices';
import type { FollowResult } from '../commands/follow';
import { cancelOnInterrupt } from '../commands/starting';
import { Timeline } from '../display/timeline';

type Ended = Extract<RunEvent, { type: 'run_ended' }>;

/** The record as it was at this answer, since a later message may have put the run back to work. */
async function recordAt(api: Api, { entry }: EntryView, ended: Ended | undefined): Promise<RunRecord> {
  if (entry.kind !== 'report') throw new Conflict(entry.kind === 'note' ? entry.text : 'The thread was closed.');
  const record = await api.record(entry.run);
  if (!ended || record.ended_at === ended.at) return record;
  const { status, failure_label, message: failure_message } = ended.data;
  const then = { result: entry.text || null, cost_dollars: entry.cost_dollars, ended_at: ended.at };
  return { ...record, ...then, status, failure_label, failure_message, approval: null, unread_messages: [] };
}

/** Shows what a thread's run does from this message on, until it has answered it. */
export async function followMessage(
  settings: Settings,
  api: Api,
  zombie: string,
  { run_id, thread_id: thread = '', message_id: message = '' }: MessageAccepted,
  actor: string,
): Promise<FollowResult> {
  const timeline = new Timeline('live', 'whole');
  const holdUps = new DelayNotices(api, run_id);
  const shown = new Map<string, number>();
  let ended: Ended | undefined;
  let answer: EntryView | undefined;
  let interrupt: Disposable | undefined;
  const saw = (data: unknown): void => {
    const next = AnswerProgress.parse(data);
    if ('answer' in next) return void (answer = next.answer);
    const { run, event } = next.step;
    // A stream that was opened again begins at the message.
    if (event.seq <= (shown.get(run) ?? 0)) return;
    // Ctrl-C cancels only what this message set going, and not work that it joined.
    if (shown.size === 0 && (event.type === 'run_requested' || event.type === 'run_resumed'))
      interrupt = cancelOnInterrupt(api, () => Promise.resolve(run), actor);
    shown.set(run, event.seq);
    if (event.type === 'run_ended') ended = event;
    progress(timeline.show(next.step));
    holdUps.saw(event);
  };
  try {
    const input = { params: { zombie, thread, message } };
    const record = await recordAt(
      api,
      await api.stream(
        'getAnswer',
        () => input,
        saw,
        () => answer,
      ),
      ended,
    );
    if (api.link.isHost) await deliverOwed(settings, api, {});
    note('');
    return { record };
  } catch (cause) {
    if (cause instanceof BadInput) throw cause;
    const kept = `The message is kept: "zombiectl threads ${zombie} ${thread}" shows the answer once there is one.`;
    throw new Error(`${messageOf(cause)}\n${kept}`, { cause });
  } finally {
    holdUps.stop();
    interrupt?.[Symbol.dispose]();
  }
}
