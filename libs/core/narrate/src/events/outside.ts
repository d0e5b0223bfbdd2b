import { oneLine } from '@zombie/contracts';
import type { RunState } from '@zombie/run';
import { gistOf } from '@zombie/tools';
import type { Narration, Wordings } from '../narration';
import { idOf } from './calls';

const nameOf = ({ request }: RunState): string => request.profile.agent?.name ?? 'agent';

const unseen = (headline: string, subject?: string): Narration => ({
  headline,
  subject,
  topic: 'other',
  level: 'everything',
});

const ENDED = { exited: 'ended', stopped: 'was stopped', lost: 'was lost with its gate-runner' };

export const outside: Wordings<'outside'> = {
  agent_prepared: () => unseen('checkout ready'),
  agent_started: ({ turn }, { after }) => ({
    headline: `turn ${turn}`,
    subject: nameOf(after),
    line: `${nameOf(after)} begins turn ${turn}`,
    topic: 'stage',
    tone: 'busy',
    level: 'outline',
  }),
  request_refused: ({ message }) => ({
    headline: 'request refused',
    subject: oneLine(message, 300),
    topic: 'model',
    tone: 'warning',
    level: 'steps',
  }),
  call_received: ({ name }) => unseen('call received', oneLine(name, 80)),
  agent_saved: ({ snapshot, session }) =>
    unseen('saved', [snapshot && 'the code', session && 'the conversation'].filter(Boolean).join(' and ')),
  agent_ended({ how, output }, { before, after }) {
    const left = before.calls.open.filter(({ isOwn }) => isOwn);
    const lines = left.map((call) => `No result: ${gistOf(call, 140)}`);
    const headline = `turn ${after.outside.turns} ${ENDED[how]}`;
    const words = { headline, detail: lines.join('\n'), topic: 'stage', abandons: left.map(idOf) } as const;
    const isAnswered = after.conversation.stage?.answered;
    if (isAnswered && left.length === 0) return { ...words, tone: 'quiet', level: 'bookkeeping', isForLater: true };
    if (isAnswered || how === 'stopped') return { ...words, tone: 'quiet', level: 'steps' };
    const detail = [oneLine(output, 300), ...lines].filter(Boolean).join('\n');
    return { ...words, subject: how === 'exited' ? 'no answer' : undefined, detail, tone: 'warning', level: 'steps' };
  },
};
