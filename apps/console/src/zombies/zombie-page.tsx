import { ZombieStatus } from '@zombie/api';
import { agentOnModel, roundedDollars } from '@zombie/narrate';
import { MessageSquare, Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { actor, api } from '../api/client';
import { useLive } from '../api/queries';
import { useMayAct } from '../api/session';
import { RecentThreads } from '../threads/threads-page';
import { MessageField, Order } from '../ui/dialog';
import { Facts, Page, Section } from '../ui/page';
import { Loaded, Notice } from '../ui/states';
import { When } from '../ui/time';
import { WebhookDeliveries } from './deliveries';
import { Memory } from './memory';
import { Spend } from './spend';
import { Triggers } from './triggers';
import { State } from './zombies-page';

function Actions({ zombie: { name, state } }: { zombie: ZombieStatus }): ReactNode {
  const [, navigate] = useLocation();
  const mayAct = useMayAct();
  const params = { zombie: name };
  return (
    <>
      <Link href={`/runs?zombie=${name}`} className="button">
        Its runs
      </Link>
      <Order
        label="Stop"
        icon={Pause}
        isOffered={mayAct && state === 'active'}
        title={`Stop ${name}?`}
        confirm="Stop it"
        send={() => api.call('stopZombie', { params })}
      >
        <p>Its running runs finish. New triggers wait, in order, until it is resumed.</p>
      </Order>
      <Order
        label="Resume"
        icon={Play}
        isOffered={mayAct && state === 'stopped'}
        title={`Resume ${name}?`}
        confirm="Resume it"
        send={() => api.call('resumeZombie', { params })}
      >
        <p>The triggers that have waited start their runs.</p>
      </Order>
      <Order
        label="Steer"
        icon={MessageSquare}
        isOffered={mayAct && state !== 'killed'}
        title={`Steer ${name}`}
        confirm="Send"
        send={async ({ message = '' }, event_id) => {
          const body = { message, event_id, actor: actor() };
          navigate(`/runs/${(await api.call('messageZombie', { params, body })).run_id}`);
        }}
      >
        <p>Your message starts a run, as its task.</p>
        <MessageField required />
      </Order>
    </>
  );
}

function Budget({ zombie }: { zombie: string }): ReactNode {
  const query = useLive('getBudget', { params: { zombie } });
  return (
    <div className="card padded stack">
      <Loaded query={query}>
        {(budget) => (
          <>
            <Spend budget={budget} />
            <Facts
              of={{
                'Each run':
                  budget.run_cap_dollars === null
                    ? 'No cap of its own'
                    : `At most ${roundedDollars(budget.run_cap_dollars)}`,
                Held: budget.held_dollars > 0 && `${roundedDollars(budget.held_dollars)}, for running stages`,
              }}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}

export function ZombiePage({ name }: { name: string }): ReactNode {
  const query = useLive('getZombie', { params: { zombie: name } });
  const { data } = query;
  const about = data && (
    <>
      <p>{data.description}</p>
      <span className="dotted">
        <span>{agentOnModel(data)}</span>
        {data.repo && <span>{data.repo.url}</span>}
        <span>
          version {data.version}, installed <When at={data.installed_at} />
        </span>
      </span>
    </>
  );
  return (
    <Page
      title={name}
      crumb={{ section: 'Zombies', here: name }}
      badge={data && <State zombie={data} />}
      about={about}
      actions={data && <Actions zombie={data} />}
    >
      <Loaded query={query}>
        {(zombie) => (
          <>
            {zombie.warnings.map((warning) => (
              <Notice key={warning} tone="warning">
                {warning}
              </Notice>
            ))}
            <div className="columns">
              <div>
                <RecentThreads zombie={zombie.name} />
                <Section title="Recent deliveries">
                  <WebhookDeliveries zombie={zombie.name} />
                </Section>
                <Memory zombie={zombie.name} />
              </div>
              <div>
                <Section title="Spend">
                  <Budget zombie={zombie.name} />
                </Section>
                <Section title="Triggers">
                  <Triggers zombie={zombie} />
                </Section>
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
