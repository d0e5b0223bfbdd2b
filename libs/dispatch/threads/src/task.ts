import { byteLength, type EntryOf, type Place, type ThreadEntry } from '@zombie/contracts';
import { cutMark, deliveredBy, excerpt, fenced, type RunState } from '@zombie/run';

export const HISTORY_BYTES = 32 * 1024;
const ENTRY_BYTES = 8 * 1024;

const POSTED = 'Your last answer is posted there, so write it for the people who read it.';
const PLACES: Readonly<Record<Place['kind'], string>> = {
  forge: `This comes from an issue or a pull request. ${POSTED}`,
  slack: `This comes from a Slack thread. ${POSTED}`,
  steer: '',
};

/** The words in which people ask for the base to be merged. The agent cannot fetch, so the runtime does that. */
const ASKS_FOR_BASE = new RegExp(
  [
    /\b(?:merge|pull|sync|update|catch up|up to date)\b[^.\n]{0,40}(?<!\bthe )\b(?:main|master|trunk|develop|upstream)\b(?![.(]\w)/,
    /\b(?:merge|pull|sync|update|catch up|up to date)\b[^.\n]{0,40}\b(?:main|master|base|this|your|the) branch\b/,
    /\brebase\b|\b(?:merge|resolve|fix)(?: the| these)? conflicts?\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);

export const asksForBase = ({ cause, text }: EntryOf<'message'>): boolean =>
  cause ? cause === 'conflict' : ASKS_FOR_BASE.test(text);

/** Whether a resume merges the base. With no branch that costs no commit, and the agent reads today's code. */
export function wantsBase(state: RunState, isAsked: boolean): boolean {
  const { source } = state.request;
  if (source.kind !== 'remote' || !state.workspace.repo) return false;
  // A named base may be a tag or a commit, which cannot be followed.
  const isFollowed = source.ref === undefined || state.request.trigger?.thread?.base !== undefined;
  return isAsked || (deliveredBy(state) ? state.update.moved?.merges === false : isFollowed);
}

export const orderIn = ({ task, text }: EntryOf<'message'>): string => task ?? text;

/** An entry as part of a later run's history. Empty if it has nothing to tell. */
export function recalled(entry: ThreadEntry): string {
  const cut = (text: string): string => excerpt(text, ENTRY_BYTES, cutMark);
  if (entry.kind === 'message' && !entry.cause) return `From ${entry.actor}: ${cut(entry.text)}`;
  if (entry.kind === 'close') return `${entry.actor} ${entry.is_merged ? 'merged' : 'closed'} it.`;
  if (entry.kind !== 'report' || entry.approval) return '';
  const said = entry.text || entry.problem;
  return `Your run ended ${entry.status}${entry.pull_request ? `, with ${entry.pull_request}` : ''}.${said ? `\n${fenced(cut(said))}` : ''}`;
}

/** The task of a run that begins with `message`. `earlier` is newest first, and `first` opened the thread. */
export function taskFor(
  message: EntryOf<'message'>,
  earlier: readonly string[] = [],
  first?: EntryOf<'message'>,
): string {
  let room = HISTORY_BYTES;
  const history = earlier.filter((text) => text && (room -= byteLength(text)) >= 0).toReversed();
  return [
    orderIn(message),
    first?.task && `## How this conversation began\n\n${excerpt(first.task, HISTORY_BYTES, cutMark)}`,
    history.length > 0 &&
      `## Earlier in this conversation\n\nYou start from the base again. What was not merged is not in /repo.\n\n${history.join('\n\n')}`,
    PLACES[message.place.kind],
  ]
    .filter(Boolean)
    .join('\n\n');
}
