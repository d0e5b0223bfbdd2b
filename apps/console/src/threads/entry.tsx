import type { EntryView } from '@zombie/api';
import type { EntryOf } from '@zombie/contracts';
import { CAUSES, closing, placeName } from '@zombie/narrate';
import { Bot, CircleOff, GitBranch, GitMerge, GitPullRequest, Hand, Info, TriangleAlert } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { OutsideLink } from '../ui/page';
import { Notice } from '../ui/states';
import { Status } from '../ui/status';
import { Folded, Text } from '../ui/text';
import { When } from '../ui/time';

/** An actor is a source and a name: `github:ana`. */
const nameOf = (actor: string): string => actor.slice(actor.indexOf(':') + 1) || actor;

interface SaidProps {
  who: string;
  about: ReactNode;
  isAgent?: boolean;
  isPending?: boolean;
  children: ReactNode;
}

export const Said = ({ who, about, isAgent, isPending, children }: SaidProps): ReactNode => (
  <li className={`said ${isAgent ? 'agent' : 'person'} ${isPending ? 'pending' : ''}`}>
    <span className="avatar" aria-hidden>
      {isAgent ? <Bot /> : [...who][0]}
    </span>
    <div className="said-head">
      <strong className="clip">{who}</strong>
      {about}
    </div>
    <div className="bubble">{children}</div>
  </li>
);

export const Aside = ({ icon, tone, children }: { icon: ReactNode; tone?: string; children: ReactNode }): ReactNode => (
  <li className="aside" data-tone={tone}>
    {icon}
    {children}
  </li>
);

function Message({
  entry: { actor, place, text, task, cause },
  at,
}: {
  entry: EntryOf<'message'>;
  at: string;
}): ReactNode {
  if (cause) {
    return (
      <Aside icon={<TriangleAlert />} tone="warning">
        <Folded
          summary={
            <span>
              {CAUSES[cause]} <When at={at} />
            </span>
          }
        >
          <Text text={task ?? text} />
        </Folded>
      </Aside>
    );
  }
  const about = (
    <span className="quiet dotted">
      {place.kind !== 'steer' && <span>{placeName(place)}</span>}
      <When at={at} />
    </span>
  );
  return (
    <Said who={nameOf(actor)} about={about}>
      <Text look="prose" text={text} />
      {task && task !== text && (
        <Folded summary="What the agent was told">
          <Text text={task} />
        </Folded>
      )}
    </Said>
  );
}

function Report({ entry, at, zombie }: { entry: EntryOf<'report'>; at: string; zombie: string }): ReactNode {
  const { run, status, text, problem, delivered, pull_request, branch, approval } = entry;
  if (approval) {
    return (
      <Aside icon={<Hand />} tone="warning">
        <p>
          {zombie} asked for <Link href={`/approvals/${approval.id}`}>approval of {approval.tool}</Link>{' '}
          <When at={at} />
        </p>
      </Aside>
    );
  }
  const about = (
    <>
      {status !== 'COMPLETED' && <Status status={status} />}
      <span className="quiet dotted">
        <When at={at} />
        <Link href={`/runs/${run}`}>Run</Link>
      </span>
    </>
  );
  return (
    <Said who={zombie} about={about} isAgent>
      {text.trim() ? <Text look="prose" text={text} /> : !problem && <p className="quiet">It gave no answer.</p>}
      {problem && <Notice tone={status === 'FAILED' ? 'bad' : 'warning'}>{problem}</Notice>}
      {delivered && (
        <p className="with-icon quiet delivered">
          {pull_request ? <GitPullRequest /> : <GitBranch />}
          <span>New commit on {pull_request ? <OutsideLink url={pull_request} /> : <code>{branch}</code>}</span>
        </p>
      )}
    </Said>
  );
}

export const Entry = memo(function Entry({
  view: { entry, at },
  zombie,
}: {
  view: EntryView;
  zombie: string;
}): ReactNode {
  switch (entry.kind) {
    case 'message':
      return <Message entry={entry} at={at} />;
    case 'report':
      return <Report entry={entry} at={at} zombie={zombie} />;
    case 'note':
      return (
        <Aside icon={<Info />}>
          <p className="prose">
            {entry.text} <When at={at} />
          </p>
        </Aside>
      );
    case 'close':
      return (
        <Aside icon={entry.is_merged ? <GitMerge /> : <CircleOff />} tone={entry.is_merged ? 'review' : undefined}>
          <p>
            {closing(entry)} <When at={at} />
          </p>
        </Aside>
      );
  }
});
