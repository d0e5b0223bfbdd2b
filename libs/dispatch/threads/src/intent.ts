import type { ForgeTrigger } from '@zombie/contracts';
import { markIn, type Activity, type Item } from '@zombie/forges';
import { mentions } from '@zombie/webhooks';

/**
 * What an activity would mean, if the right person did it. A `reply` counts only where the zombie is listening, and not
 * if it is `to` another person or bot.
 */
export type Intent =
  | { kind: 'label' | 'mention' | 'stop' }
  | { kind: 'reply'; to?: string }
  | { kind: 'decide'; status: 'approved' | 'denied'; code: string | undefined; reason: string };

/** An issue or a pull request is opened, with this text. */
export type Opening = Pick<Activity, 'id' | 'at' | 'by'> & { kind: 'opened'; body: string };

/** An approval is alone on its line, since a sentence about one is none. */
const APPROVAL = /^\/approve(?:[ \t]+(\S+))?[ \t]*(?:\r?\n([^]*))?$/i;
const DENIAL = /^\/deny(?:[ \t]+(\w{4}-\d+)\b)?(?:[\s:,.]+([^]*))?$/i;
/** A person's name and not a package's, or a short command and not a path. */
const ADDRESS = /^@([\w-]+)(?![\w/-])|^(\/[\w-]+)(?:[ \t]+\S+)?[ \t]*(?:\r?\n|$)/;
/** A label that is chosen as the issue is written is set a moment after it. */
const TOGETHER_MS = 10_000;

export const wordsOf = (done: Activity | Opening): string =>
  done.kind === 'review'
    ? [done.body, ...done.remarks.map(({ body }) => body)].join('\n\n').trim()
    : 'body' in done
      ? done.body.trim()
      : '';

function decisionIn(words: string, mention: string): Intent | undefined {
  const [first = ''] = words.split(/\s/, 1);
  const command = first.toLowerCase() === `@${mention}` ? words.slice(first.length).trim() : words;
  const approval = APPROVAL.exec(command);
  const [found, code, reason = ''] = approval ?? DENIAL.exec(command) ?? [];
  return found
    ? { kind: 'decide', status: approval ? 'approved' : 'denied', code: code?.toLowerCase(), reason: reason.trim() }
    : undefined;
}

export function intentOf(done: Activity | Opening, item: Item, { label, mention }: ForgeTrigger): Intent | undefined {
  if (done.kind === 'closed' || done.kind === 'merged') return { kind: 'stop' };
  if (done.kind === 'labeled') {
    const isOurs = (name: string): boolean => name.toLowerCase() === label;
    return isOurs(done.label) && item.isOpen && item.labels.some(isOurs) ? { kind: 'label' } : undefined;
  }
  const words = wordsOf(done);
  if (!words || markIn(words)) return undefined;
  const decision = done.kind === 'comment' ? decisionIn(words, mention) : undefined;
  if (decision) return decision;
  if (mentions(words, mention)) return { kind: 'mention' };
  if (done.kind === 'opened') return undefined;
  const remarks = done.kind === 'review' ? done.remarks.length : 0;
  // "Looks good" asks for nothing, and a new commit could dismiss the approval.
  if (done.kind === 'review' && done.state === 'approved' && remarks === 0) return undefined;
  // A whole review is for the author, whoever its first words name.
  const isLone = done.kind === 'comment' || (remarks === 1 && 'body' in done && !done.body.trim());
  const [, person, command] = (isLone && ADDRESS.exec(words)) || [];
  return { kind: 'reply', to: person ?? command };
}

/** The activities, after the item's opening if that was since then. To open it with a mention and the label is one order. */
export function withOpening(
  item: Item,
  activities: Activity[],
  since: Date,
  trigger: ForgeTrigger,
): (Activity | Opening)[] {
  const { number, createdAt: at, author: by, body } = item;
  const opening: Opening = { kind: 'opened', id: `opened-${number}`, at, by, body };
  const isOrder = intentOf(opening, item, trigger) !== undefined;
  const isPartOfIt = (done: Activity): boolean =>
    isOrder && done.kind === 'labeled' && done.by.login === by.login && done.at.getTime() - at.getTime() < TOGETHER_MS;
  return [...(at < since ? [] : [opening]), ...activities.filter((done) => !isPartOfIt(done))];
}
