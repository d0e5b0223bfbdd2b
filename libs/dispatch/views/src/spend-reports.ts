import { Injectable } from '@nestjs/common';
import type { SpendQuery } from '@zombie/api';
import { BadInput, oneLine, type SpendReport } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { minuteOf, reportOf } from '@zombie/spend';
import { SpendIndex } from './spend-index';

const WEEK_MINUTES = 7 * 24 * 60;
const COLUMNS = ['dollars', 'estimated_dollars', 'runs', 'completed', 'dollars_per_completed'] as const;

@Injectable()
export class SpendReports {
  readonly index: SpendIndex;

  constructor(bus: Bus) {
    this.index = new SpendIndex(bus);
  }

  async report(query: SpendQuery): Promise<SpendReport> {
    const until = query.until ? minuteOf(query.until) : Infinity;
    const since = query.since
      ? minuteOf(query.since)
      : minuteOf(query.until ?? new Date().toISOString()) - WEEK_MINUTES;
    if (until <= since) throw new BadInput('The period is empty: "until" must be at least a minute after "since".');
    const { runs, unreadable } = await this.index.since(since);
    const wanted = query.zombie ? [...runs].filter(({ zombie }) => zombie === query.zombie) : runs;
    return { ...reportOf(wanted, { since, until }, query.by), unreadable };
  }
}

/** Names come from users, so a spreadsheet must not take one for a formula. Amounts are exact, and have no exponent. */
export async function spendCsv({ by, rows }: Pick<SpendReport, 'by' | 'rows'>): Promise<string> {
  const { stringify } = await import('csv-stringify/sync');
  const records = rows.map((row) => [row.key && oneLine(row.key, Infinity), ...COLUMNS.map((column) => row[column])]);
  const cast = { number: (value: number) => ({ value: value.toFixed(9).replace(/\.?0+$/, ''), quoted_string: false }) };
  return stringify([[by, ...COLUMNS], ...records], { escape_formulas: true, quoted_string: true, cast });
}
