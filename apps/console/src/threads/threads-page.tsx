import { ZombieName } from '@zombie/contracts';
import { counted, placeName } from '@zombie/narrate';
import { MessagesSquare, SearchX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { POLL_MS, useLive, usePaged } from '../api/queries';
import { matches, SearchBox } from '../ui/choice';
import { Command } from '../ui/copy';
import { Page, Section } from '../ui/page';
import { Empty, Loaded, More } from '../ui/states';
import { ThreadList } from './thread-list';

/** For a zombie's page, where one that has no threads needs no word on them. */
export function RecentThreads({ zombie }: { zombie: string }): ReactNode {
  const { data } = useLive('listThreads', { query: { zombie, limit: 5 } });
  if (!data?.items.length) return null;
  return (
    <Section title="Threads">
      <div className="card">
        <ThreadList threads={data.items} />
        {data.next_cursor && (
          <Link href={`/threads?zombie=${zombie}`} className="more">
            Show all its threads
          </Link>
        )}
      </div>
    </Section>
  );
}

export function ThreadsPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [search, setSearch] = useState('');
  const zombie = ZombieName.safeParse(params.get('zombie')).data;
  const threads = usePaged('listThreads', { query: { zombie, limit: 50 } }, POLL_MS.quick);
  const installed = useLive('listZombies', {}, 2 * POLL_MS.slow).data?.items.map(({ name }) => name) ?? [];
  const zombies = [...new Set([...installed, ...(zombie ? [zombie] : [])])].sort();
  const choose = (name: string): void => setParams(name ? { zombie: name } : {}, { replace: true });

  return (
    <Page title="Threads" about="Your zombies' conversations: on issues and pull requests, in Slack, and here.">
      <Section
        title="All threads"
        aside={
          <div className="filters">
            <SearchBox label="Search threads" value={search} onChange={setSearch} />
            <select aria-label="Zombie" value={zombie ?? ''} onChange={({ target }) => choose(target.value)}>
              <option value="">Any zombie</option>
              {zombies.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </div>
        }
      >
        <div className="card">
          <Loaded query={threads}>
            {(all) => {
              const found = all.filter((each) =>
                matches(search, each.title, each.id, each.zombie, placeName(each.place)),
              );
              if (found.length > 0) return <ThreadList threads={found} />;
              return search ? (
                <Empty icon={SearchX} title="No thread matches">
                  {threads.more && <p>The search covers the latest {counted(all.length, 'thread')}.</p>}
                  <button className="button" onClick={() => (setSearch(''), choose(''))}>
                    Clear the filters
                  </button>
                </Empty>
              ) : (
                <Empty icon={MessagesSquare} title="No threads yet">
                  <p>A thread begins with a labelled issue, a mention on a forge or in Slack, or a message of yours.</p>
                  <Command>{`zombiectl steer ${zombie ?? installed[0] ?? 'ZOMBIE'} "Hello" --thread hello`}</Command>
                </Empty>
              );
            }}
          </Loaded>
          <More of={threads}>Show older threads</More>
        </div>
      </Section>
    </Page>
  );
}
