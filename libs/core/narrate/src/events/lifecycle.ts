import { oneLine } from '@zombie/contracts';
import { titleOf } from '@zombie/run';
import { counted, exactMoney } from '../format';
import type { Wordings } from '../narration';
import { messageLine, STATUS_TONES, statusWithLabel } from '../record';

export const lifecycle: Wordings<'lifecycle'> = {
  run_requested(request, { after }) {
    const { run, profile, agent, actor, trigger } = request;
    const on = agent ? `${profile.agent ? ` with ${profile.agent.name}` : ''} on ${agent.model.id}` : '';
    return {
      headline: `started by ${actor}`,
      subject: trigger?.event ?? titleOf(request),
      line: `${run}: ${titleOf(request)} (${profile.name}${on}, by ${actor}, at ${after.lifecycle.requestedAt.slice(0, 19)}Z)`,
      topic: 'trigger',
      tone: 'strong',
      level: 'outline',
    };
  },
  run_rebound: ({ trigger, profile }) => ({
    headline: `bound to version ${trigger?.zombie_version} of ${profile.name}`,
    topic: 'other',
    level: 'outline',
  }),
  run_claimed: ({ stage, worker }, { before: { lifecycle } }) =>
    lifecycle.startedAt && lifecycle.claim.stage === stage
      ? { headline: `taken over by ${worker}`, topic: 'other', tone: 'warning', level: 'steps' }
      : { headline: `claimed by ${worker}`, topic: 'other', tone: 'quiet', level: 'bookkeeping', isForLater: true },
  run_forked: ({ events }, { after: { request } }) => ({
    headline: `forked from ${request.fork?.run} after its step ${events.length}`,
    detail: oneLine(request.fork?.message ?? '', 300),
    topic: 'fork',
    level: 'outline',
  }),
  // The ending that follows has the same message.
  run_refused: ({ message }) => ({
    headline: 'refused',
    detail: message,
    topic: 'fault',
    tone: 'bad',
    level: 'everything',
  }),
  stop_requested: ({ reason, actor }) => ({
    headline: reason === 'cancel' ? `cancelled by ${actor}` : 'time limit reached',
    topic: 'stop',
    tone: 'warning',
    level: 'outline',
  }),
  fault_recorded: ({ message }) => ({
    headline: 'fault',
    subject: message,
    topic: 'fault',
    tone: 'bad',
    level: 'outline',
  }),
  run_ended: (ending, { after }) => ({
    headline: ending.status.toLowerCase().replace('_', ' '),
    line: `${statusWithLabel(ending)}, ${exactMoney(after.money.costNanos)}`,
    detail: ending.message ?? '',
    topic: 'ending',
    tone: STATUS_TONES[ending.status],
    level: 'outline',
    // Whoever watches is given the record.
    isForLater: true,
  }),
  run_resumed({ id, actor, message, unread: late = [], accepted }) {
    // A thread's message is in the inbox too.
    const unread = late.filter((steer) => steer.id !== id || steer.text !== message);
    return {
      headline: `${accepted ? `${counted(accepted.findings.length, 'finding')} accepted` : 'resumed'} by ${actor}${unread.length > 0 ? `, with ${counted(unread.length, 'unread message')}` : ''}`,
      detail: [oneLine(message ?? accepted?.message ?? '', 300), ...unread.map(messageLine)].filter(Boolean).join('\n'),
      topic: 'resume',
      tone: 'busy',
      level: 'outline',
    };
  },
};
