import type { SlackTrigger, Zombie } from '@zombie/contracts';
import { beginsWithMention, mentionsIn, type Message, type Person, type Self } from '@zombie/slack';

/** A zombie, and one of its Slack triggers. */
export interface Listener {
  zombie: Zombie;
  trigger: SlackTrigger;
}

/** Other subtypes are edits, deletions, and notices such as that someone has joined. */
const WRITTEN = new Set([undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message']);

export const listenersIn = (zombies: readonly Zombie[]): Listener[] =>
  zombies.flatMap((zombie) =>
    zombie.triggers.flatMap((trigger) => (trigger.type === 'slack' ? { zombie, trigger } : [])),
  );

export const hears = ({ trigger }: Listener, channel: string): boolean =>
  trigger.channels.length === 0 || trigger.channels.includes(channel);

/** Who a message in this channel is for. Every process must choose the same, so the name settles a tie. */
export function listenerFor(listeners: readonly Listener[], channel: string): Listener | undefined {
  const rank = (each: Listener): string =>
    [!hears(each, channel), each.zombie.state === 'killed', each.trigger.channels.length === 0].map(Number).join('') +
    each.zombie.name;
  return listeners.toSorted((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)))[0];
}

export const isWrittenByOther = (message: Message, self: Self): boolean =>
  WRITTEN.has(message.subtype) && message.user !== self.user_id && message.bot_id !== self.bot_id;

/** Whether it is meant for the bot, whoever wrote it. */
export function isAddressed(message: Message, self: Self, channel: string, isInOwnThread: boolean): boolean {
  if (!isWrittenByOther(message, self)) return false;
  if (channel.startsWith('D') || mentionsIn(message.text).includes(self.user_id)) return true;
  return isInOwnThread && !beginsWithMention(message.text);
}

/** Why an addressed message is no order, if it is none. */
export function refusalOf(
  message: Message,
  person: Person | undefined,
  self: Self,
  listener: Listener,
  channel: string,
): string | undefined {
  const { from } = listener.trigger;
  if (message.bot_id || message.subtype === 'bot_message' || person?.is_bot || message.user === 'USLACKBOT') {
    return 'A bot or an app wrote it, and only people give orders.';
  }
  // In an Enterprise Grid, a person's `team_id` is only one of their workspaces.
  const teams = [person?.team_id, ...(person?.enterprise_user?.teams ?? [])];
  if (!person || person.is_stranger || person.deleted || !teams.includes(self.team_id)) {
    return 'Its writer is not a member of this workspace.';
  }
  if (person.is_restricted || person.is_ultra_restricted) return 'Its writer is a guest in this workspace.';
  if (!hears(listener, channel)) return `${channel} is not among the trigger's "channels".`;
  if (from.length > 0 && !from.includes(person.id)) return `${person.id} is not in the trigger's "from".`;
  return message.edited ? 'It was edited, and an edit starts nothing. Send it as a new message.' : undefined;
}

const escaped = (text: string): string => text.replace(/[^\w/]/g, (sign) => (sign < '\x7f' ? `\\${sign}` : sign));

/** The first of the zombie's repos that the text names, by its URL or as owner/name. */
export function repoNamedIn(text: string, { triggers }: Zombie): string | null {
  const found = triggers
    .flatMap((trigger) => (trigger.type === 'forge' ? trigger.repos : []))
    .map((repo) => {
      const names = [repo, repo.replace(/^\w+:\/\//, ''), repo.split('/').slice(-2).join('/')].map(escaped);
      const pattern = String.raw`(?<![\w./-])(${names.join('|')})(\.git)?(?!\.?[\w-])`;
      return { repo, at: text.search(new RegExp(pattern, 'i')) };
    });
  return found.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at)[0]?.repo ?? null;
}
