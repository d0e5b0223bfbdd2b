import { toNanos } from '@zombie/budget';
import { counted, roundedMoney } from '@zombie/narrate';
import { windowFor } from '@zombie/run';
import { scaleLinear } from 'd3-scale';
import { useMemo, useState, type MouseEvent, type ReactNode } from 'react';
import { compact } from '../ui/format';
import type { ChartPoint, LogView } from './log';

const MOST_POINTS = 400;

interface ChartProps {
  title: string;
  points: readonly ChartPoint[];
  valueOf: (point: ChartPoint) => number;
  format: (value: number) => string;
  /** What follows the figure in the heading. */
  caption: (value: number) => string;
  /** Drawn once the values come near enough for both to be seen. */
  limit?: { value: number; label: string };
  tone: 'busy' | 'good';
  onPick: (seq: number) => void;
}

/** The places of the points to draw. Of each stretch the highest stays, so that no peak is lost. */
function thinned(values: readonly number[]): number[] {
  const size = Math.ceil(values.length / MOST_POINTS);
  return Array.from({ length: Math.ceil(values.length / size) }, (_, index) => {
    const stretch = values.slice(index * size, (index + 1) * size);
    return index * size + stretch.indexOf(Math.max(...stretch));
  });
}

function Chart({ title, points, valueOf, format, caption, limit, tone, onPick }: ChartProps): ReactNode {
  const [pointed, setPointed] = useState<number>();
  const values = useMemo(() => points.map(valueOf), [points, valueOf]);
  const places = useMemo(() => (values.length > 0 ? thinned(values) : []), [values]);
  const peak = Math.max(0, ...places.map((place) => values[place] ?? 0));
  const shownLimit = limit && peak >= limit.value / 4 ? limit : undefined;
  const x = scaleLinear([0, Math.max(1, points.length - 1)], [0, 100]).clamp(true);
  // Far from the limit, a line along the top would look like a full one.
  const y = scaleLinear([0, Math.max(shownLimit ? Math.max(peak, shownLimit.value) : 1.5 * peak, 1)], [100, 0]).nice(4);
  const corners = places.map((place) => `${x(place)},${y(values[place] ?? 0)}`);
  // A single request is a level line.
  const line = `M${[...corners, `100,${y(values.at(-1) ?? 0)}`].join('L')}`;
  const placeOf = ({ clientX, currentTarget }: MouseEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(points.length - 1, Math.round(x.invert(((clientX - left) / width) * 100)));
  };
  const value = values.at(pointed ?? -1) ?? 0;
  const top = y.domain()[1] ?? 0;

  return (
    <figure className="card chart" data-tone={tone}>
      <figcaption>
        <span className="chart-title">{title}</span>
        <strong>{format(value)}</strong>
        <span className="quiet clip">
          {pointed === undefined ? caption(value) : `at request ${pointed + 1}, stage ${points[pointed]?.stage}`}
        </span>
      </figcaption>
      {points.length === 0 ? (
        <p className="no-plot">No request has been answered.</p>
      ) : (
        <div
          className="plot-frame"
          role="img"
          aria-label={`${title} over ${counted(points.length, 'request')}, at most ${format(peak)}`}
        >
          <div className="axis">
            <span>{format(top)}</span>
            <span>0</span>
          </div>
          <div
            className="plot"
            onPointerMove={(event) => setPointed(placeOf(event))}
            onPointerLeave={() => setPointed(undefined)}
            onClick={(event) => onPick(points[placeOf(event)]?.seq ?? 1)}
          >
            <svg viewBox="0 0 100 100" preserveAspectRatio="none">
              <path className="area" d={`${line}V100H0Z`} />
              {points.map(
                ({ stage }, place) =>
                  place > 0 &&
                  stage !== points[place - 1]?.stage && (
                    <path key={place} className="boundary" d={`M${x(place - 0.5)},0V100`} />
                  ),
              )}
              <path className="line" d={line} />
            </svg>
            {shownLimit && (
              <span className="limit" style={{ top: `${y(shownLimit.value)}%` }}>
                {shownLimit.label}
              </span>
            )}
            <span
              className="dot"
              style={{ left: `${pointed === undefined ? 100 : x(pointed)}%`, top: `${y(value)}%` }}
            />
          </div>
        </div>
      )}
    </figure>
  );
}

const tokensOf = (point: ChartPoint): number => point.tokens;
const spentOf = (point: ChartPoint): number => point.spentNanos;

export function Charts({ log: { state, points }, onPick }: { log: LogView; onPick: (seq: number) => void }): ReactNode {
  const { agent, profile } = state.request;
  if (!agent) return null;
  const { cap, threshold } = windowFor(profile, agent.model);
  const budget = profile.budget.run_dollars && toNanos(profile.budget.run_dollars);
  const estimated =
    state.money.estimatedNanos > 0 ? `, ${roundedMoney(state.money.estimatedNanos)} of it estimated` : '';
  return (
    <div className="charts">
      <Chart
        {...{ points, onPick }}
        title="Context"
        tone="busy"
        valueOf={tokensOf}
        format={compact}
        caption={(tokens) => `of ${compact(cap)} tokens, ${Math.round((tokens / cap) * 100)}% full`}
        limit={profile.agent ? undefined : { value: threshold, label: `Checkpoint at ${compact(threshold)}` }}
      />
      <Chart
        {...{ points, onPick }}
        title="Spend"
        tone="good"
        valueOf={spentOf}
        format={roundedMoney}
        caption={() =>
          `${budget ? `of ${roundedMoney(budget)}, ` : ''}in ${counted(points.length, 'request')}${estimated}`
        }
        limit={budget ? { value: budget, label: "The run's cap" } : undefined}
      />
    </div>
  );
}
