import { byteLength } from '@zombie/contracts';
import { cutMark, excerpt, fenced, isOutside, nameRewritten, readOnMark, resultRoom, type RunState } from '@zombie/run';
import { notice, type Notice } from './notices';
import { folderRulesNotice } from './surroundings';

const EFFECTS_BYTES = 2000;

type Steer = RunState['inbox']['steers'][number];

const answerLine = (follows: string | undefined): string => (follows ? `You answered:\n${fenced(follows)}\n` : '');
const messageLine = ({ actor, text }: Steer): string => `From ${actor}: ${text}\n`;

/** With a thread's answers between them, so that a fresh conversation can tell what is still open. */
export const steerLines = (steers: readonly Steer[]): string =>
  steers.map((steer) => answerLine(steer.follows) + messageLine(steer)).join('');

function forkNotice({ calls: { inherited } }: RunState): Notice | undefined {
  if (!inherited || inherited.told) return undefined;
  const lines = inherited.effects.filter(({ is_later }) => is_later).map(({ line }) => line);
  const list = excerpt(lines.join('\n'), EFFECTS_BYTES, cutMark);
  return notice('forked', `this run is a fork. From here the original went on to do this. Do not repeat it:\n${list}`);
}

const LOST = {
  processes:
    'your sandbox was restarted. Background processes have ended and /tmp was emptied. /repo, git and $HOME are as they were.',
  checkout:
    '/repo was rebuilt from your recorded changes, which "git status" shows. Your background processes and ' +
    'their latest writes, /tmp, git commits and stashes, ignored files and changes to $HOME are gone.',
};

function rebuiltNotice({ workspace: { lost, setAside } }: RunState): Notice | undefined {
  if (!lost) return undefined;
  // Every snapshot's objects are in the store that the agent's git borrows from.
  const way = ` If you had only put your work aside, "git diff HEAD ${setAside}" shows it, and "git restore --source=${setAside} ." brings it back.`;
  return notice('rebuilt', LOST[lost] + (lost === 'checkout' && setAside ? way : ''));
}

function rewrittenNotice({ workspace: { rewrites } }: RunState): Notice | undefined {
  if (rewrites.length === 0) return undefined;
  const said = new Set(rewrites.map((rewrite) => `gate "${rewrite.gate}" rewrote ${nameRewritten(rewrite)}`));
  return notice(
    'rewritten',
    `${[...said].join(', and ')}. That is now part of your change. Read such a file again before you edit it.`,
  );
}

function steerNotice(state: RunState): Notice | undefined {
  const { steers, told } = state.inbox;
  const steer = steers[told.steers];
  if (!steer) return undefined;
  const before = (): number => byteLength(steerLines(steers.slice(0, told.steers)) + answerLine(steer.follows));
  const shown = excerpt(messageLine(steer), resultRoom(state), (missing, offset) =>
    readOnMark('messages')(missing, before() + offset),
  );
  return { reason: 'steer', text: `[Runtime: an operator has sent you a message.]\n${shown}` };
}

/** A storm of deliveries is one short line. */
function joinedNotice({ inbox: { told, joined } }: RunState): Notice | undefined {
  if (told.joined === joined.count) return undefined;
  return notice(
    'joined',
    `this event's group now has ${joined.count + 1} deliveries. read_output has the others, ` +
      `as id "event-2" to "event-${joined.payloads.length + 1}".`,
  );
}

/** What has happened around the agent that it has not been told. */
export const newsFor = (state: RunState): Notice | undefined =>
  forkNotice(state) ??
  rebuiltNotice(state) ??
  rewrittenNotice(state) ??
  steerNotice(state) ??
  joinedNotice(state) ??
  (isOutside(state) ? undefined : folderRulesNotice(state));
