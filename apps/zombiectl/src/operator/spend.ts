import { formatDollars } from '@zombie/budget';
import { BadInput, someOf, type SpendFigures, type SpendGroup, type SpendReport } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { inWords, number } from '@zombie/narrate';
import { EXIT, headedTable, note, print, printJson, printOutput, type Line } from '@zombie/terminal';
import { ask } from '../client/ask';
import type { CommonOptions } from '../commands/common';
import { sinceOf } from '../commands/since';
import { zombieParams } from '../zombies/common';
import { dollarsOrDash } from './common';

export interface SpendOptions extends CommonOptions {
  since?: string;
  until?: string;
  by: SpendGroup;
  csv?: boolean;
}

const moment = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 16)}`;
const periodOf = ({ since, until }: SpendReport): string =>
  until ? `from ${moment(since)} to ${moment(until)} UTC` : `since ${moment(since)} UTC`;

function linesOf(report: SpendReport): Line[] {
  const { by, rows, total, outcomes, median_completed_dollars: median } = report;
  const cells = ({ dollars, runs, completed, dollars_per_completed }: SpendFigures): string[] => [
    formatDollars(dollars),
    total.dollars > 0 ? `${Math.round((100 * dollars) / total.dollars)}%` : '-',
    number(runs),
    number(completed),
    dollarsOrDash(dollars_per_completed),
  ];
  const table = headedTable(
    [by.toUpperCase(), 'SPENT', 'SHARE', 'RUNS', 'COMPLETED', 'PER COMPLETED'],
    [...rows.map((row) => [row.key ?? '(no repo)', ...cells(row)]), ['Total', ...cells(total)]],
  );
  const ends = outcomes.map(
    ({ outcome, runs, dollars }) => `${number(runs)} ${inWords(outcome).toLowerCase()} (${formatDollars(dollars)})`,
  );
  const estimated = `${formatDollars(total.estimated_dollars)} is estimated, for requests whose usage was not reported.`;
  return [
    ...table.map((line, at): Line => (at === table.length - 1 ? { ...line, tone: 'strong' } : line)),
    { text: '' },
    { text: `Runs ${periodOf(report)}: ${ends.join(', ')}.` },
    ...(median === null ? [] : [{ text: `The median completed run cost ${formatDollars(median)}.` }]),
    ...(total.estimated_dollars > 0 ? [{ text: estimated }] : []),
  ];
}

export async function spend(settings: Settings, zombie: string, options: SpendOptions): Promise<number> {
  if (options.csv && options.json) throw new BadInput('Give --csv or --json, not both.');
  const [since, until] = (['since', 'until'] as const).map((name) => {
    const typed = options[name];
    return typed === undefined ? undefined : sinceOf(typed, Date.now(), `--${name}`);
  });
  const input = { query: { since, until, by: options.by, ...(zombie && zombieParams(zombie)) } };
  if (options.csv) {
    printOutput(await ask(settings, (api) => api.read('getSpendCsv', input, (response) => response.text())));
    return EXIT.success;
  }
  const report = await ask(settings, (api) => api.call('getSpend', input));
  if (options.json) printJson(report, 2);
  else if (report.total.runs === 0) note(`No run${zombie && ` of ${zombie}`} has spent or ended ${periodOf(report)}.`);
  else print(linesOf(report));
  if (report.unreadable.length > 0) {
    note(`These logs are damaged, and count only as far as they can be read: ${someOf(report.unreadable, 10)}.`);
  }
  return EXIT.success;
}
