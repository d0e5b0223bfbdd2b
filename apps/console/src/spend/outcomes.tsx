import type { SpendOutcome, SpendReport } from '@zombie/contracts';
import { counted, roundedDollars, STATUS_TONES, type Tone } from '@zombie/narrate';
import type { ReactNode } from 'react';
import { Section } from '../ui/page';
import { Badge, Status, STATUS_ICONS } from '../ui/status';

const toneOf = (outcome: SpendOutcome): Tone => STATUS_TONES[outcome === 'UNFINISHED' ? 'RUNNING' : outcome];

export const Outcomes = ({ report: { outcomes, total } }: { report: SpendReport }): ReactNode => (
  <Section title="Outcomes">
    <div className="card padded stack">
      <div className="track outcome-shares">
        {outcomes.map(({ outcome, runs }) => (
          <span key={outcome} data-tone={toneOf(outcome)} style={{ flexGrow: runs }} />
        ))}
      </div>
      <ul className="outcomes">
        {outcomes.map(({ outcome, runs, dollars }) => (
          <li key={outcome}>
            <span>
              {outcome === 'UNFINISHED' ? (
                <Badge tone={toneOf(outcome)}>
                  <STATUS_ICONS.QUEUED />
                  Unfinished
                </Badge>
              ) : (
                <Status status={outcome} />
              )}
            </span>
            <span className="figure">{counted(runs, 'run')}</span>
            <span className="figure quiet">{Math.round((100 * runs) / total.runs)}%</span>
            <strong className="figure">{roundedDollars(dollars)}</strong>
          </li>
        ))}
      </ul>
    </div>
  </Section>
);
