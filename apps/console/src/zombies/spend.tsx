import type { BudgetWindow, Statement } from '@zombie/contracts';
import { roundedDollars } from '@zombie/narrate';
import type { ReactNode } from 'react';
import { When } from '../ui/time';

function Meter({ label, window, held }: { label: string; window: BudgetWindow; held: number }): ReactNode {
  const { cap_dollars: cap, spent_dollars: spent, full, frees_at } = window;
  const share = (amount: number): string => `${cap ? Math.min(100, (amount / cap) * 100) : 0}%`;
  const tone = full ? 'bad' : cap && spent / cap >= 0.8 ? 'warning' : 'good';
  return (
    <div className="meter" data-tone={tone}>
      <div className="row apart">
        <span className="quiet">{label}</span>
        <span className="figure">
          <strong>{roundedDollars(spent)}</strong>{' '}
          <span className="quiet">{cap === null ? 'with no cap' : `of ${roundedDollars(cap)}`}</span>
        </span>
      </div>
      {cap !== null && (
        <div className="track">
          <span style={{ width: share(spent) }} />
          <span className="held" style={{ width: share(held) }} />
        </div>
      )}
      {full && (
        <p>
          {frees_at ? (
            <>
              Full. It has room again <When at={frees_at} />.
            </>
          ) : (
            'Full. Only a higher cap helps.'
          )}
        </p>
      )}
    </div>
  );
}

export const Spend = ({ budget }: { budget: Omit<Statement, 'run_cap_dollars'> }): ReactNode => (
  <div className="meters">
    <Meter label="Last 24 hours" window={budget.daily} held={budget.held_dollars} />
    <Meter label="This month" window={budget.monthly} held={budget.held_dollars} />
  </div>
);
