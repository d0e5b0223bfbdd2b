import { cutMark, excerpt, fenced } from '@zombie/run';
import { extrasOf, fromMarkup, mentionsIn, type Message, type Self } from '@zombie/slack';

const EARLIER_MESSAGES = 50;
const MESSAGE_BYTES = 4096;
const OUTSIDE_BYTES = 16 * 1024;
const MOST_NAMES = 30;

type Names = ReadonlyMap<string, string>;

/** The first message says what a thread is about, and the last ones where it stands. */
const shownOf = (earlier: readonly Message[]): Message[] =>
  earlier.filter((_, at) => at === 0 || at > earlier.length - EARLIER_MESSAGES);

/** The people whose names are worth a call each. The rest go by their ids. */
export function peopleIn(message: Message, earlier: readonly Message[]): string[] {
  const others = shownOf(earlier)
    .reverse()
    .flatMap(({ user, text }) => [user ?? [], mentionsIn(text)].flat());
  return [...new Set([...mentionsIn(message.text), ...others])].slice(0, MOST_NAMES);
}

export const writerOf = (message: Message, names: Names): string =>
  names.get(message.user ?? '') ?? message.bot_profile?.name ?? message.username ?? message.user ?? 'unknown';

function lineOf(message: Message, names: Names): string {
  const said = fromMarkup(`${message.text}\n${extrasOf(message)}`, names).trim();
  return `${writerOf(message, names)}: ${excerpt(said, MESSAGE_BYTES, cutMark).replaceAll('\n', '\n  ')}`;
}

const outside = (heading: string, text: string): string[] =>
  text ? [`${heading}\n${fenced(excerpt(text, OUTSIDE_BYTES, cutMark))}`] : [];

/** What the person wrote, and what the agent is told if that is more. Only their own text is an order. */
export function wordsOf(
  message: Message,
  earlier: readonly Message[],
  self: Self,
  names: Names,
): { text: string; task?: string } {
  const order = message.text.replace(new RegExp(String.raw`^\s*<@${self.user_id}(\|[^<>]*)?>[\s,:]*`), '');
  const text = fromMarkup(order, names).trim() || `@${self.user}`;
  const lines = shownOf(earlier).map((each) => lineOf(each, names));
  if (lines.length < earlier.length) lines.splice(1, 0, `[${earlier.length - lines.length} messages left out]`);
  const more = [
    ...outside('Attached to the message:', fromMarkup(extrasOf(message), names)),
    ...outside('Earlier in this Slack thread:', lines.join('\n')),
  ];
  return more.length > 0 ? { text, task: [text, ...more].join('\n\n') } : { text };
}
