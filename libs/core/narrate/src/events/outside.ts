import { oneLine } from '@zombie/contracts';
import type { RunState } from '@zombie/run';
import type { Narration, Wordings } from '../narration';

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
    headline: nameOf(after),
    subject: `turn ${turn}`,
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
  agent_ended({ how, output }, { after }) {
    const words = { headline: `${nameOf(after)} ${ENDED[how]}`, topic: 'stage' } as const;
    if (after.conversation.stage?.answered) return { ...words, tone: 'quiet', level: 'bookkeeping', isForLater: true };
    if (how === 'stopped') return { ...words, tone: 'quiet', level: 'steps' };
    const subject = how === 'exited' ? 'no answer' : undefined;
    return { ...words, subject, detail: oneLine(output, 300), tone: 'warning', level: 'steps' };
  },
};
