import { byteLength, type EntryOf, type Place, type ThreadEntry } from '@zombie/contracts';
import { closing } from '@zombie/narrate';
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
    /\b(?:merge|pull|(?:sync|update|catch up|up to date)(?: \w+){0,2} (?:with|from))(?: in)? (?:the (?:latest |current )?(?:main|master|base) branch|(?:(?:the )?latest |origin\/)?(?:main|master|trunk|develop)\b(?![./(]\w))/,
    /\brebase\b|\b(?:resolve|fix)(?: the| these)?(?: merge)? conflicts?\b|\bupdate (?:the|this|your) branch\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
const NOT_AN_ASK = /\b(?:not|no|never|without|(?:I|we)(?:['’]ll| will))\b|n['’]t\b/i;
/** Quotes, code and the hunks of a review. */
const NOT_THEIR_WORDS = /^>.*|^```[^]*?^```|^<outside_data>$[^]*?^<\/outside_data>$/gm;

export function asksForBase({ cause, text }: EntryOf<'message'>): boolean {
  if (cause) return cause === 'conflict';
  return text
    .slice(0, ENTRY_BYTES)
    .replace(NOT_THEIR_WORDS, '')
    .split(/[.,;!?]\s|\n/)
    .some((clause) => {
      const at = clause.search(ASKS_FOR_BASE);
      return at >= 0 && !NOT_AN_ASK.test(clause.slice(0, at));
    });
}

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
  if (entry.kind === 'close') return closing(entry);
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
