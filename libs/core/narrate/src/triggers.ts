import type { DeclaredTrigger, ForgeTrigger, SlackTrigger } from '@zombie/contracts';

const SHOWN = 5;

const some = (names: readonly string[]): string =>
  names.slice(0, SHOWN).join(', ') + (names.length > SHOWN ? ` and ${names.length - SHOWN} more` : '');

/** A forge goes by its host. */
export const triggerName = (trigger: DeclaredTrigger): string =>
  trigger.type === 'forge' ? (trigger.repos[0]?.split('/')[2] ?? 'forge') : trigger.type;

/** How people wake a zombie in threads, and the rest of what is set, by heading. */
export function threadTriggerFacts(trigger: ForgeTrigger | SlackTrigger): {
  how: string;
  facts: Record<string, string>;
} {
  const approvers: Record<string, string> = trigger.approvers.length > 0 ? { Approvers: some(trigger.approvers) } : {};
  if (trigger.type === 'slack') {
    const where = some(trigger.channels) || 'a channel that it is invited to, or send it a direct message';
    return {
      how: `Mention the bot in ${where}`,
      facts: { From: some(trigger.from) || 'Full members of the workspace', ...approvers },
    };
  }
  const { repos, label, mention, from, poll_ms } = trigger;
  return {
    how: `Label an issue "${label}", or write @${mention} on an issue or a pull request`,
    facts: {
      Watches: `${some(repos.map((url) => url.split('/').slice(-2).join('/')))} on ${triggerName(trigger)}, every ${poll_ms / 1000} s`,
      From: `People with write access${from.length > 0 ? `, and ${some(from)}` : ''}`,
      ...approvers,
    },
  };
}
