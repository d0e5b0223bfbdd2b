import type { ThreadView } from '@zombie/api';
import type { Place } from '@zombie/contracts';
import { placeName, roundedDollars } from '@zombie/narrate';
import { CircleDot, GitPullRequest, Hash, MessageSquare, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Badge, Status } from '../ui/status';
import { When } from '../ui/time';

export const threadPath = (zombie: string, id: string): string => `/threads/${zombie}/${id}`;

export function PlaceIcon({ place }: { place: Place }): ReactNode {
  if (place.kind === 'forge') return place.is_pull ? <GitPullRequest /> : <CircleDot />;
  return place.kind === 'slack' ? <Hash /> : <MessageSquare />;
}

export const ThreadList = ({ threads }: { threads: readonly ThreadView[] }): ReactNode => (
  <ul className="list">
    {threads.map(({ id, zombie, title, place, run, active_at, problem }) => (
      <li key={id} className="run-row thread-row">
        <span className="run-status">{run ? <Status status={run.status} /> : <Badge>No run</Badge>}</span>
        <span className="run-name">
          <Link href={threadPath(zombie, id)} className="covering clip">
            {title}
          </Link>
          <span className="quiet with-icon">
            <PlaceIcon place={place} />
            <span className="clip">
              {placeName(place)} · {zombie}
            </span>
          </span>
          {problem && (
            <span className="with-icon" data-tone="warning">
              <TriangleAlert />
              <span className="clip">It cannot post: {problem}</span>
            </span>
          )}
        </span>
        <span className="figure cost">{run && roundedDollars(run.cost_dollars)}</span>
        <span className="figure quiet when">
          <When at={active_at} />
        </span>
      </li>
    ))}
  </ul>
);
