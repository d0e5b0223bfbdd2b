import type { SpendReport } from '@zombie/contracts';
import { counted, roundedDollars } from '@zombie/narrate';
import { scaleLinear } from 'd3-scale';
import { useState, type ReactNode } from 'react';
import { dayInWords, daysIn } from './periods';
import { nameOf, Swatch } from './spend-table';

const MOST_LABELS = 7;

/** A bar for each day, with a part for each of the dearest rows and one for the rest. */
export function DailyChart({ report }: { report: SpendReport }): ReactNode {
  const [pointed, setPointed] = useState<string>();
  const spent = new Map(report.days.map((each) => [each.day, each]));
  const days = [...new Set([...daysIn(report, Date.now()), ...spent.keys()])];
  const named = report.rows.slice(0, report.days[0]?.top.length);
  const hasRest = named.length > 0 && report.rows.length > named.length;
  const partsOf = (day: string): number[] => {
    const { dollars = 0, top = named.map(() => 0) } = spent.get(day) ?? {};
    return hasRest || named.length === 0
      ? [
          ...top,
          Math.max(
            0,
            top.reduce((rest, part) => rest - part, dollars),
          ),
        ]
      : top;
  };
  const peak = Math.max(...report.days.map(({ dollars }) => dollars));
  const y = scaleLinear([0, peak || 1], [0, 100]).nice(4);
  const labelEvery = Math.ceil(days.length / MOST_LABELS);
  const shown = pointed && partsOf(pointed);
  const names = [...named.map(({ key }) => nameOf(key)), ...(hasRest ? ['Others'] : [])];

  return (
    <figure className="card chart daily">
      <figcaption>
        <span className="chart-title">By day</span>
        <strong>
          {roundedDollars(pointed ? (spent.get(pointed)?.dollars ?? 0) : report.total.dollars / days.length)}
        </strong>
        <span className="quiet">{pointed ? `on ${dayInWords(pointed)}` : 'a day, on average'}</span>
      </figcaption>
      <div
        className="plot-frame"
        role="img"
        aria-label={`Spend over ${counted(days.length, 'day')}, at most ${roundedDollars(peak)} a day`}
      >
        <div className="axis">
          {[1, 0.5, 0].map((share) => (
            <span key={share}>{share ? roundedDollars(y.invert(100 * share)).replace(/\.00$/, '') : 0}</span>
          ))}
        </div>
        <div className="bars" onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setPointed(undefined)}>
          {days.map((day, at) => (
            <div
              key={day}
              className="bar"
              data-pointed={day === pointed || undefined}
              onPointerEnter={() => setPointed(day)}
            >
              {partsOf(day).map((dollars, series) => (
                <span key={series} data-series={series} style={{ height: `${y(dollars)}%` }} />
              ))}
              {(days.length - 1 - at) % labelEvery === 0 && <time dateTime={day}>{dayInWords(day)}</time>}
            </div>
          ))}
        </div>
      </div>
      {names.length > 0 && (
        <ul className="legend">
          {names.map((name, series) => (
            <li key={series}>
              <Swatch series={series} />
              <span className="clip">{name}</span>
              {shown && <strong className="figure">{roundedDollars(shown[series] ?? 0)}</strong>}
            </li>
          ))}
        </ul>
      )}
    </figure>
  );
}
