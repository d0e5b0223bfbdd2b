import type { EntryView, ThreadView } from '@zombie/api';
import { describeOutage } from '@zombie/contracts';
import { placeName, roundedDollars } from '@zombie/narrate';
import { Activity, CircleDashed, GitPullRequest, LoaderCircle } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { actor } from '../api/client';
import { POLL_MS, useLive } from '../api/queries';
import { useMayAct } from '../api/session';
import { AskedHere } from '../approvals/approval-card';
import { HeldUp } from '../run/run-page';
import { CopyButton } from '../ui/copy';
import { isWebPage, Page } from '../ui/page';
import { Loaded, More, Notice } from '../ui/states';
import { Status } from '../ui/status';
import { Text } from '../ui/text';
import { Aside, Entry, Said } from './entry';
import { Reply, type Outgoing } from './reply';
import { PlaceIcon } from './thread-list';
import { useAnchor } from './use-anchor';
import { useEntries, type ThreadParams } from './use-entries';

const Away = ({ url, children }: { url: string | null | undefined; children: ReactNode }): ReactNode =>
  url &&
  isWebPage(url) && (
    <a href={url} className="button" target="_blank" rel="noreferrer">
      {children}
    </a>
  );

const Links = ({ thread: { place, url, run } }: { thread: ThreadView }): ReactNode => (
  <>
    <Away url={url}>
      <PlaceIcon place={place} />
      {place.kind !== 'forge' ? 'Slack' : place.is_pull ? `Pull request #${place.number}` : `Issue #${place.number}`}
    </Away>
    <Away url={run?.pull_request === url ? null : run?.pull_request}>
      <GitPullRequest />
      Its pull request
    </Away>
    {run && (
      <Link href={`/runs/${run.id}`} className="button">
        <Activity />
        Its run
      </Link>
    )}
  </>
);

function Working({ thread: { zombie, run } }: { thread: ThreadView }): ReactNode {
  if (run?.status !== 'RUNNING' && run?.status !== 'QUEUED') return null;
  const isRunning = run.status === 'RUNNING';
  return (
    <Aside icon={isRunning ? <LoaderCircle /> : <CircleDashed />} tone="busy">
      <p>
        {zombie} {isRunning ? 'is working' : 'has this in line'}. <Link href={`/runs/${run.id}`}>Watch the run</Link>
      </p>
    </Aside>
  );
}

/** A look at the thread may find a message before its sender has heard of its id. */
const isIn = (entries: readonly EntryView[], { id, text, after }: Outgoing): boolean =>
  entries.some(({ entry, ...view }) =>
    id ? view.id === id : view.position > after && entry.kind === 'message' && entry.text === text,
  );

function Chat({ thread, params }: { thread: ThreadView; params: ThreadParams }): ReactNode {
  const entries = useEntries(params);
  const [outgoing, setOutgoing] = useState<Outgoing[]>([]);
  const { page, toEnd } = useAnchor(entries.data?.[0]?.id);
  const mayAct = useMayAct();
  const { zombie, run, problem } = thread;
  return (
    <div className="chat" ref={page}>
      <More of={entries}>Show earlier messages</More>
      {entries.earlierError && (
        <Notice tone="bad" role="alert">
          {entries.earlierError.message}
        </Notice>
      )}
      <Loaded query={entries}>
        {(all) => (
          <div role="log" aria-label="Messages">
            <ul>
              {all.map((view) => (
                <Entry key={view.id} view={view} zombie={zombie} />
              ))}
              {outgoing
                .filter((each) => !isIn(all, each))
                .map(({ event_id, text }) => (
                  <Said key={event_id} who={actor() ?? ''} about={<span className="quiet">Sending…</span>} isPending>
                    <Text look="prose" text={text} />
                  </Said>
                ))}
              <Working thread={thread} />
            </ul>
          </div>
        )}
      </Loaded>
      {run?.status === 'QUEUED' && <HeldUp zombie={zombie} />}
      {run?.outage && <Notice tone="warning">{describeOutage({ ...run.outage, model: run.model })}</Notice>}
      {problem && <Notice tone="warning">It cannot post in this thread. {problem}</Notice>}
      <AskedHere approval={run?.approval ?? null} />
      {mayAct ? (
        <Reply
          thread={thread}
          after={entries.data?.at(-1)?.position ?? 0}
          setOutgoing={(change) => (toEnd(), setOutgoing(change))}
        />
      ) : (
        <p className="quiet">Only an admin can reply.</p>
      )}
    </div>
  );
}

export function ThreadPage(params: ThreadParams): ReactNode {
  const query = useLive('getThread', { params }, POLL_MS.quick);
  const { data } = query;
  const id = data?.id ?? params.thread;
  const here = (
    <>
      <code className="clip">{id}</code>
      <CopyButton text={id} what="the thread's id" />
    </>
  );
  return (
    <Page
      className="narrow thread"
      title={data?.title ?? 'Thread'}
      crumb={{ section: 'Threads', here }}
      badge={
        data?.run && (
          <span role="status" aria-label="Status">
            <Status status={data.run.status} />
          </span>
        )
      }
      about={
        data && (
          <span className="dotted">
            <Link href={`/zombies/${data.zombie}`}>{data.zombie}</Link>
            <span>{placeName(data.place)}</span>
            {data.run && <span>{roundedDollars(data.run.cost_dollars)}</span>}
          </span>
        )
      }
      actions={data && <Links thread={data} />}
    >
      <Loaded query={query}>{(thread) => <Chat thread={thread} params={params} />}</Loaded>
    </Page>
  );
}
