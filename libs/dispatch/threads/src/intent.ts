import type { ForgeTrigger } from '@zombie/contracts';
import { markIn, type Activity, type Item } from '@zombie/forges';
import { mentions } from '@zombie/webhooks';

/** What an activity would mean, if the right person did it. A `reply` counts only where the zombie is listening. */
export type Intent =
  | { kind: 'label' | 'mention' | 'reply' | 'stop' }
  | { kind: 'decide'; status: 'approved' | 'denied'; ordinal: number | undefined; reason: string };

/** An issue or a pull request is opened, with this text. */
export type Opening = Pick<Activity, 'id' | 'at' | 'by'> & { kind: 'opened'; body: string };

const DECISION = /^(?:@\S+\s+)?`?\/(approve|deny)(?:[ \t]+#?(\d{1,9})\b)?`?(?:[\s:,.]+([^]*))?$/i;
/** To another person, or a command for another bot. */
const TO_SOMEONE = /^(?:@[\w-]|\/[\w-]+(?:\s|$))/;
/** A label that is chosen as the issue is written is set a moment after it. */
const TOGETHER_MS = 10_000;

export const wordsOf = (done: Activity | Opening): string =>
  done.kind === 'review'
    ? [done.body, ...done.remarks.map(({ body }) => body)].join('\n\n').trim()
    : 'body' in done
      ? done.body.trim()
      : '';

export function intentOf(done: Activity | Opening, item: Item, { label, mention }: ForgeTrigger): Intent | undefined {
  if (done.kind === 'closed' || done.kind === 'merged') return { kind: 'stop' };
  if (done.kind === 'labeled') {
    const isOurs = (name: string): boolean => name.toLowerCase() === label;
    return isOurs(done.label) && item.isOpen && item.labels.some(isOurs) ? { kind: 'label' } : undefined;
  }
  const words = wordsOf(done);
  if (!words || markIn(words)) return undefined;
  const [, verb, ordinal, reason = ''] = done.kind === 'comment' ? (DECISION.exec(words) ?? []) : [];
  if (verb) {
    const status = verb.toLowerCase() === 'approve' ? 'approved' : 'denied';
    return { kind: 'decide', status, ordinal: ordinal ? Number(ordinal) : undefined, reason };
  }
  if (mentions(words, mention)) return { kind: 'mention' };
  if (done.kind === 'opened' || !item.isOpen) return undefined;
  // "Looks good" asks for nothing, and a new commit could dismiss the approval.
  if (done.kind === 'review')
    return done.state === 'approved' && done.remarks.length === 0 ? undefined : { kind: 'reply' };
  return TO_SOMEONE.test(words) ? undefined : { kind: 'reply' };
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
