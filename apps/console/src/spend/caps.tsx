import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { POLL_MS, useLive } from '../api/queries';
import { Command } from '../ui/copy';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Spend } from '../zombies/spend';

export function Caps(): ReactNode {
  const statement = useLive('getCaps', {}, 2 * POLL_MS.slow);
  return (
    <Section title="The installation's caps">
      <div className="card padded stack">
        <Loaded query={statement}>
          {(statement) => {
            const isCapped = (statement.daily.cap_dollars ?? statement.monthly.cap_dollars) !== null;
            return (
              <>
                <Spend budget={statement} />
                <p className="quiet">
                  {isCapped
                    ? 'They cover all runs together. To change them:'
                    : 'No cap covers all runs together. To set one:'}
                </p>
                <Command>{`zombiectl cap --daily ${statement.daily.cap_dollars ?? 100}`}</Command>
              </>
            );
          }}
        </Loaded>
      </div>
    </Section>
  );
}

/** Above every page. */
export function CapWarnings(): ReactNode {
  const warnings = useLive('listCapWarnings', {}, 2 * POLL_MS.slow).data?.items ?? [];
  return warnings.map(({ cap, full, percent }) => (
    <p key={cap} className="cap-warning" data-tone={full ? 'bad' : 'warning'} role="status">
      <TriangleAlert />
      <span>
        {full
          ? `The installation's ${cap} cap is used up, so runs fail.`
          : `The installation has spent ${percent}% of its ${cap} cap.`}{' '}
        <Link href="/spend">See the spend</Link>
      </span>
    </p>
  ));
}
