import { toDollars } from '@zombie/budget';
import { SpendOutcome, type RunSpend, type SpendFigures, type SpendGroup, type SpendReport } from '@zombie/contracts';
import { MINUTE_MS, minuteOf } from './run-spend';

const DAY_MINUTES = 24 * 60;
const TOP_ROWS = 5;

/** In minutes since 1970. `until` is the first that is left out. */
export interface Period {
  since: number;
  until: number;
}

class Sum {
  nanos = 0;
  runs = 0;
  readonly days = new Map<number, number>();
  private estimated = 0;
  private completed = 0;
  private last: RunSpend | undefined;

  /** A run's amounts must come one after another. */
  add(run: RunSpend, day: number, nanos: number, isEstimated: boolean): void {
    this.nanos += nanos;
    if (isEstimated) this.estimated += nanos;
    this.days.set(day, (this.days.get(day) ?? 0) + nanos);
    if (run === this.last) return;
    this.last = run;
    this.runs++;
    if (run.outcome?.status === 'COMPLETED') this.completed++;
  }

  get figures(): SpendFigures {
    const { nanos, runs, completed } = this;
    return {
      dollars: toDollars(nanos),
      estimated_dollars: toDollars(this.estimated),
      runs,
      completed,
      dollars_per_completed: completed > 0 ? toDollars(Math.round(nanos / completed)) : null,
    };
  }
}

function sumIn<Key>(sums: Map<Key, Sum>, key: Key): Sum {
  let sum = sums.get(key);
  if (!sum) sums.set(key, (sum = new Sum()));
  return sum;
}

type Line = Omit<RunSpend['charges'][number], 'model'> & { model?: string };

/** Undefined for what belongs in no row. */
const KEYS: Record<SpendGroup, (run: RunSpend, line: Line, day: number) => string | number | null | undefined> = {
  zombie: ({ zombie }) => zombie,
  repo: ({ repo }) => repo,
  person: (_run, { person }) => person,
  model: (_run, { model }) => model,
  day: (_run, _line, day) => day,
};

/** Tells of what a line has in the period, a day at a time. */
function eachDay({ minutes, nanos }: Line, { since, until }: Period, tell: (day: number, nanos: number) => void): void {
  let [day, sum] = [-1, 0];
  minutes.forEach((minute, at) => {
    if (minute < since || minute >= until) return;
    const next = Math.floor(minute / DAY_MINUTES);
    if (next !== day && day >= 0) tell(day, sum);
    sum = (next === day ? sum : 0) + (nanos[at] ?? 0);
    day = next;
  });
  if (day >= 0) tell(day, sum);
}

/** An ending is a charge of nothing, so that a run which failed before its first request is counted. */
const linesOf = ({ charges, outcome, person }: RunSpend): Line[] =>
  outcome ? [...charges, { person, minutes: [minuteOf(outcome.at)], nanos: [0] }] : charges;

const costOf = ({ charges }: RunSpend): number =>
  charges.reduce((sum, { nanos }) => nanos.reduce((a, b) => a + b, sum), 0);

function medianOf(amounts: readonly number[]): number | null {
  const sorted = Float64Array.from(amounts).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : toDollars(Math.round((low + high) / 2));
}

const timeOf = (minute: number): string => new Date(minute * MINUTE_MS).toISOString();
const dateOf = (day: number): string => timeOf(day * DAY_MINUTES).slice(0, 10);

/** Each run must come once. Checks are left out: they spend nothing, and would make a completed run look cheap. */
export function reportOf(runs: Iterable<RunSpend>, period: Period, by: SpendGroup): Omit<SpendReport, 'unreadable'> {
  const [total, groups, outcomes] = [new Sum(), new Map<string | number | null, Sum>(), new Map<string, Sum>()];
  const completed: number[] = [];
  for (const run of runs) {
    if (run.is_check) continue;
    const [before, outcome] = [total.runs, sumIn(outcomes, run.outcome?.status ?? 'UNFINISHED')];
    for (const line of linesOf(run)) {
      const isEstimated = line.estimated === true;
      eachDay(line, period, (day, nanos) => {
        const key = KEYS[by](run, line, day);
        total.add(run, day, nanos, isEstimated);
        outcome.add(run, day, nanos, isEstimated);
        if (key !== undefined) sumIn(groups, key).add(run, day, nanos, isEstimated);
      });
    }
    if (total.runs > before && run.outcome?.status === 'COMPLETED') completed.push(costOf(run));
  }

  const rows = [...groups].sort(([a, one], [b, other]) =>
    by === 'day' ? Number(a) - Number(b) : other.nanos - one.nanos || (String(a) < String(b) ? -1 : 1),
  );
  const top = by === 'day' ? [] : rows.slice(0, TOP_ROWS);
  return {
    since: timeOf(period.since),
    until: Number.isFinite(period.until) ? timeOf(period.until) : null,
    by,
    total: total.figures,
    median_completed_dollars: medianOf(completed),
    rows: rows.map(([key, sum]) => ({ key: typeof key === 'number' ? dateOf(key) : key, ...sum.figures })),
    outcomes: SpendOutcome.options.flatMap((outcome) => {
      const sum = outcomes.get(outcome);
      return sum?.runs ? [{ outcome, runs: sum.runs, dollars: toDollars(sum.nanos) }] : [];
    }),
    days: [...total.days]
      .sort(([a], [b]) => a - b)
      .map(([day, nanos]) => ({
        day: dateOf(day),
        dollars: toDollars(nanos),
        top: top.map(([, sum]) => toDollars(sum.days.get(day) ?? 0)),
      })),
  };
}
