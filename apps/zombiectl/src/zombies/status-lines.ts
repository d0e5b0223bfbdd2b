import type { ZombieStatus } from '@zombie/api';
import { oneLine, type DeclaredTrigger, type WebhookTrigger } from '@zombie/contracts';
import { statusWithLabel, threadTriggerFacts, triggerName } from '@zombie/narrate';
import { headedTable, table, type Line } from '@zombie/terminal';
import { timeOf } from './common';

function webhookRows(name: string, { source, events, signature }: WebhookTrigger, server = ''): string[][] {
  const url = `POST ${server}/v1/webhooks/${name}`;
  const facts = [
    source,
    events.join(', ') || 'every event',
    signature ? `signed with ${signature.secret_ref}` : 'with a bearer token',
  ];
  const hearsAllOfGitHub = source === 'github' && events.length === 0;
  return [
    ['Webhook', `${url} (${facts.filter(Boolean).join('; ')})`],
    ...(hearsAllOfGitHub ? [['', `${url}/github (for failed workflow runs alone)`]] : []),
  ];
}

function threadRows(name: string, trigger: DeclaredTrigger, server = ''): string[][] {
  if (trigger.type !== 'forge' && trigger.type !== 'slack') return [];
  const { how, facts } = threadTriggerFacts(trigger);
  const secret = trigger.type === 'forge' && trigger.secret_ref;
  return [
    [trigger.type === 'forge' ? 'Forge' : 'Slack', how],
    ...Object.entries(facts).map(([head, fact]) => ['', `${head}: ${fact}`]),
    ...(secret
      ? [['', `Webhook: POST ${server}/v1/webhooks/${name} (signed with ${secret}; it then looks at once)`]]
      : []),
  ];
}

function cronRows({ schedules, triggers }: ZombieStatus): string[][] {
  if (!schedules) {
    return triggers.flatMap((each) => (each.type === 'cron' ? [['Cron', `${each.schedule} (${each.timezone})`]] : []));
  }
  return schedules.map(({ expression, timezone, set_by, next_at }) => [
    'Cron',
    `${expression ?? 'once'} (${timezone}${set_by === 'agent' ? ', set by the agent' : ''})` +
      (next_at ? `, next at ${timeOf(next_at)}` : ''),
  ]);
}

/** Each way to wake the zombie. */
export const wakeRows = (zombie: ZombieStatus, server: string | undefined): string[][] => [
  ...zombie.triggers.flatMap((each) => threadRows(zombie.name, each, server)),
  ...zombie.triggers.flatMap((each) => (each.type === 'webhook' ? webhookRows(zombie.name, each, server) : [])),
  ...cronRows(zombie),
  ['Steer', `zombiectl steer ${zombie.name} "MESSAGE"`],
];

export const rowLines = (rows: string[][]): Line[] => table(rows).map((text) => ({ text: `  ${text}` }));

/** Each warning once, after the names of the zombies that have it. */
function sharedWarnings(zombies: readonly ZombieStatus[]): Line[] {
  return [...new Set(zombies.flatMap(({ warnings }) => warnings))].map((text) => {
    const names = zombies.filter(({ warnings }) => warnings.includes(text)).map(({ name }) => name);
    return { text: `${names.join(', ')}: ${text}`, tone: 'warning' };
  });
}

export const warningLines = ({ warnings }: ZombieStatus): Line[] => warnings.map((text) => ({ text, tone: 'warning' }));

export function statusLines(zombie: ZombieStatus, server: string | undefined): Line[] {
  const { name, state, last_run, repo } = zombie;
  const ended = last_run?.ended_at ? ` at ${timeOf(last_run.ended_at)}` : '';
  return [
    { text: `${name}: ${state}`, tone: state === 'active' ? 'good' : 'warning' },
    ...rowLines([
      ['About', oneLine(zombie.description, 200)],
      ['Version', `${zombie.version}, installed ${timeOf(zombie.installed_at)}`],
      ...(zombie.agent === 'builtin' ? [] : [['Agent', zombie.agent]]),
      ['Model', zombie.model],
      ...(repo ? [['Repo', repo.url]] : []),
      ['Runs', `${zombie.running} running, ${zombie.waiting} waiting`],
      ...(zombie.parked > 0
        ? [['Approvals', `${zombie.parked} pending: zombiectl approvals list --zombie ${name}`]]
        : []),
      ['Last run', last_run ? `${last_run.id} ${statusWithLabel(last_run)}${ended}` : 'none'],
      ...(state === 'killed' ? [] : wakeRows(zombie, server)),
    ]),
    ...warningLines(zombie),
  ];
}

export function listLines(zombies: readonly ZombieStatus[]): Line[] {
  const rows = zombies.map((zombie) => [
    zombie.name,
    zombie.state,
    ...[zombie.version, zombie.running, zombie.waiting].map(String),
    zombie.last_run ? statusWithLabel(zombie.last_run) : '-',
    [...new Set(zombie.triggers.map(triggerName))].join(', '),
    zombie.next_fire_at ? timeOf(zombie.next_fire_at) : '-',
  ]);
  const head = ['ZOMBIE', 'STATE', 'VERSION', 'RUNNING', 'WAITING', 'LAST RUN', 'TRIGGERS', 'NEXT FIRE'];
  const parked = zombies.reduce((sum, zombie) => sum + zombie.parked, 0);
  const pending: Line = { text: `Pending approvals: ${parked}. See "zombiectl approvals list".`, tone: 'warning' };
  return [...headedTable(head, rows), ...(parked > 0 ? [pending] : []), ...sharedWarnings(zombies)];
}
