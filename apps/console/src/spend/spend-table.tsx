import type { SpendReport } from '@zombie/contracts';
import { inWords, number, roundedDollars } from '@zombie/narrate';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { dayInWords } from './periods';

const FIRST_ROWS = 31;
/** The colour of whatever has none of its own in the chart. */
const REST = 5;

export const nameOf = (key: string | null): string => key ?? 'No repo';

export const Swatch = ({ series }: { series: number }): ReactNode => <span className="swatch" data-series={series} />;

export function SpendTable({ report: { by, rows } }: { report: SpendReport }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const most = rows.reduce((most, { dollars }) => Math.max(most, dollars), 0);
  const label = (key: string | null): ReactNode => {
    if (key && by === 'zombie') return <Link href={`/runs?zombie=${key}`}>{key}</Link>;
    if (key && by === 'day') return dayInWords(key);
    return nameOf(key)
      .split(/(?<=[/#])/)
      .flatMap((part, at) => [part, <wbr key={at} />]);
  };
  return (
    <div className="card">
      <table className="spend-table">
        <thead>
          <tr>
            <th scope="col">{inWords(by)}</th>
            <td className="share" />
            <th scope="col">Spent</th>
            <th scope="col">Runs</th>
            <th scope="col" className="wide">
              Completed
            </th>
            <th scope="col">Per completed</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, isWhole ? undefined : FIRST_ROWS).map((row, at) => {
            const series = by === 'day' ? 0 : Math.min(at, REST);
            return (
              <tr key={at}>
                <th scope="row">
                  <span className="row">
                    {by !== 'day' && <Swatch series={series} />}
                    <span>{label(row.key)}</span>
                  </span>
                </th>
                <td className="share">
                  <div className="track">
                    <span data-series={series} style={{ width: `${most && (100 * row.dollars) / most}%` }} />
                  </div>
                </td>
                <td>
                  <strong>{roundedDollars(row.dollars)}</strong>
                </td>
                <td>{number(row.runs)}</td>
                <td className="wide">{number(row.completed)}</td>
                <td>{row.dollars_per_completed === null ? '–' : roundedDollars(row.dollars_per_completed)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {!isWhole && rows.length > FIRST_ROWS && (
        <button className="more" onClick={() => setWhole(true)}>
          Show all {number(rows.length)}
        </button>
      )}
    </div>
  );
}
