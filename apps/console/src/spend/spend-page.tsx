import { useMutation } from '@tanstack/react-query';
import { someOf, SpendGroup, type SpendReport } from '@zombie/contracts';
import { counted, inWords, number, roundedDollars } from '@zombie/narrate';
import { Download, Wallet } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { api } from '../api/client';
import { POLL_MS, useLive } from '../api/queries';
import { Choice } from '../ui/choice';
import { download } from '../ui/download';
import { Page, Section } from '../ui/page';
import { Empty, Loaded, Notice } from '../ui/states';
import { Caps } from './caps';
import { DailyChart } from './daily-chart';
import { Outcomes } from './outcomes';
import { PERIODS, datesOf, type PeriodName } from './periods';
import { SpendTable } from './spend-table';

const GROUPS = SpendGroup.options.map((group) => [group, inWords(group)] as const);

const Tile = ({ title, value, children }: { title: string; value: number | null; children: ReactNode }): ReactNode => (
  <div className="card tile">
    <dt>{title}</dt>
    <dd className="amount">{value === null ? '–' : roundedDollars(value)}</dd>
    <dd className="quiet">{children}</dd>
  </div>
);

const Tiles = ({ report: { total, median_completed_dollars } }: { report: SpendReport }): ReactNode => (
  <dl className="tiles">
    <Tile title="Spent" value={total.dollars}>
      in {counted(total.runs, 'run')}
      {total.estimated_dollars > 0 && `, ${roundedDollars(total.estimated_dollars)} of it estimated`}
    </Tile>
    <Tile title="Median run" value={median_completed_dollars}>
      {total.completed > 0 ? `of the ${number(total.completed)} completed` : 'none has completed'}
    </Tile>
    <Tile title="Per completed run" value={total.dollars_per_completed}>
      counting what the others cost
    </Tile>
  </dl>
);

export function SpendPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const period = PERIODS.find(([name]) => name === params.get('period'))?.[0] ?? '7d';
  const by = SpendGroup.safeParse(params.get('by')).data ?? 'zombie';
  const choose = (change: { period?: PeriodName; by?: SpendGroup }): void =>
    setParams({ period, by, ...change }, { replace: true });
  const query = { ...datesOf(period, Date.now()), by };
  const report = useLive('getSpend', { query }, 2 * POLL_MS.slow, true);
  const save = useMutation({
    mutationFn: () => api.read('getSpendCsv', { query }, (response) => response.text()),
    // Without the mark, Excel does not read it as UTF-8.
    onSuccess: (text) => download(`spend-by-${by}-since-${query.since}.csv`, `\ufeff${text}`),
  });

  const unreadable = report.data?.unreadable ?? [];
  const actions = <Choice label="Period" options={PERIODS} value={period} onChange={(period) => choose({ period })} />;
  const aside = (
    <div className="row wrap push">
      <Choice label="Group by" options={GROUPS} value={by} onChange={(by) => choose({ by })} />
      <button className="button" onClick={() => save.mutate()}>
        <Download />
        CSV
      </button>
    </div>
  );
  return (
    <Page
      title="Spend"
      about="What the model calls cost, and what came of it. Days are UTC."
      actions={actions}
      className="spend"
    >
      {unreadable.length > 0 && (
        <Notice tone="warning">
          These logs are damaged, and count only as far as they can be read: {someOf(unreadable, 10)}.
        </Notice>
      )}
      <Loaded query={report}>
        {(report) =>
          report.total.runs === 0 ? (
            <>
              <div className="card">
                <Empty icon={Wallet} title="No run has spent or ended in this period" />
              </div>
              <Caps />
            </>
          ) : (
            <>
              <Tiles report={report} />
              <DailyChart report={report} />
              <Section title="Where it went" aside={aside}>
                {save.error && (
                  <Notice tone="bad" role="alert">
                    {save.error.message}
                  </Notice>
                )}
                <SpendTable report={report} />
              </Section>
              <div className="columns">
                <Outcomes report={report} />
                <Caps />
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
