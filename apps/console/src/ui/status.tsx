import type { RunStatus } from '@zombie/contracts';
import { Ban, CircleCheck, CircleDashed, CircleX, Eye, Hand, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { inWords } from './format';

export type Tone = 'plain' | 'good' | 'warning' | 'bad' | 'busy' | 'review';

export const STATUSES: Record<RunStatus, { tone: Tone; icon: LucideIcon }> = {
  QUEUED: { tone: 'plain', icon: CircleDashed },
  RUNNING: { tone: 'busy', icon: LoaderCircle },
  WAITING: { tone: 'warning', icon: Hand },
  NEEDS_REVIEW: { tone: 'review', icon: Eye },
  COMPLETED: { tone: 'good', icon: CircleCheck },
  FAILED: { tone: 'bad', icon: CircleX },
  CANCELLED: { tone: 'plain', icon: Ban },
};

export const Badge = ({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }): ReactNode => (
  <span className="badge" data-tone={tone}>
    {children}
  </span>
);

export function Status({ status }: { status: RunStatus }): ReactNode {
  const { tone, icon: Icon } = STATUSES[status];
  return (
    <Badge tone={tone}>
      <Icon />
      {inWords(status)}
    </Badge>
  );
}
