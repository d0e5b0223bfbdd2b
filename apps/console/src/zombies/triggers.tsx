import { pathOf, type ZombieStatus } from '@zombie/api';
import { describeWanted, type DeclaredTrigger, type ScheduleView } from '@zombie/contracts';
import { duration, threadTriggerFacts, triggerName } from '@zombie/narrate';
import { CalendarClock, GitPullRequest, Hash, MessageSquare, Webhook, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Command } from '../ui/copy';
import { Facts } from '../ui/page';
import { fullTime, When } from '../ui/time';

export const TRIGGER_ICONS: Record<DeclaredTrigger['type'], LucideIcon> = {
  forge: GitPullRequest,
  slack: Hash,
  webhook: Webhook,
  cron: CalendarClock,
  api: MessageSquare,
};

export function nameOf(trigger: DeclaredTrigger): string {
  if (trigger.type === 'cron') return trigger.schedule;
  if (trigger.type === 'webhook') return trigger.source ?? 'Webhook';
  return { api: 'Messages', slack: 'Slack', forge: triggerName(trigger) }[trigger.type];
}

const Item = ({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: ReactNode;
  children: ReactNode;
}): ReactNode => (
  <li className="trigger">
    <h3>
      <Icon />
      {title}
    </h3>
    {children}
  </li>
);

const Schedule = ({
  schedule: { expression, timezone, command, next_at, set_by },
}: {
  schedule: Omit<ScheduleView, 'id'>;
}): ReactNode => (
  <Item icon={CalendarClock} title={expression ? <code>{expression}</code> : 'Once'}>
    <Facts
      of={{
        'Next fire': next_at ? (
          <>
            <When at={next_at} /> <span className="quiet">({fullTime(next_at)})</span>
          </>
        ) : (
          'None is due'
        ),
        'Time zone': expression && timezone,
        Message: command,
        'Set by': set_by === 'agent' && 'The agent',
      }}
    />
  </Item>
);

function Declared({ zombie, trigger }: { zombie: string; trigger: DeclaredTrigger }): ReactNode {
  if (trigger.type === 'cron') {
    const { schedule: expression, timezone, message } = trigger;
    return <Schedule schedule={{ expression, timezone, command: message ?? null, next_at: null, set_by: 'bundle' }} />;
  }
  if (trigger.type === 'api') {
    return (
      <Item icon={MessageSquare} title="Messages">
        <Command>{`zombiectl steer ${zombie} "…"`}</Command>
      </Item>
    );
  }
  const hook = <Command>{location.origin + pathOf('deliverWebhook', { zombie })}</Command>;
  if (trigger.type !== 'webhook') {
    const { how, facts } = threadTriggerFacts(trigger);
    const secret = trigger.type === 'forge' && trigger.secret_ref;
    return (
      <Item icon={TRIGGER_ICONS[trigger.type]} title={nameOf(trigger)}>
        {secret && hook}
        <Facts
          of={{ 'To wake it': how, ...facts, Webhook: secret && `Signed with ${secret}. It then looks at once.` }}
        />
      </Item>
    );
  }
  const { source, events, match, group, signature } = trigger;
  return (
    <Item icon={Webhook} title={source ? `Webhook from ${source}` : 'Webhook'}>
      {hook}
      <Facts
        of={{
          Events: events.join(', ') || 'All',
          Filters: Object.entries(match)
            .map(([path, values]) => `${path} must ${describeWanted(values)}`)
            .join(', and '),
          Groups: group && `By ${group.by.join(', ')}${group.wait_ms ? `, for ${duration(group.wait_ms)}` : ''}`,
          Sender: signature ? `Signs with ${signature.secret_ref}` : 'Brings a trigger token',
        }}
      />
    </Item>
  );
}

/** The scheduler's own list stands for the declared schedules, unless no scheduler answers. */
export function Triggers({ zombie: { name, triggers, schedules } }: { zombie: ZombieStatus }): ReactNode {
  const isListed = schedules?.some(({ set_by }) => set_by === 'bundle');
  return (
    <ul className="list card">
      {triggers.map(
        (trigger, index) =>
          !(isListed && trigger.type === 'cron') && <Declared key={index} zombie={name} trigger={trigger} />,
      )}
      {schedules?.map((schedule) => (
        <Schedule key={schedule.id} schedule={schedule} />
      ))}
    </ul>
  );
}
