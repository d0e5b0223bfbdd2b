import type { ZombieBudget } from '@zombie/api';
import type { BudgetWindow, InstallationStatement, Statement } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, headedTable, note, print, printJson } from '@zombie/terminal';
import type { Command } from 'commander';
import { action } from '../action';
import { ask } from '../client/ask';
import { dollarsOf, type CommonOptions } from '../commands/common';
import { zombieParams } from '../zombies/common';
import { dollarsOrDash, printCapWarnings } from './common';

interface CapOptions extends CommonOptions {
  daily?: string;
  monthly?: string;
}

const HEADS = ['WINDOW', 'CAP', 'SPENT', 'HELD', 'LEFT', ''];

function windowRows({ daily, monthly, held_dollars }: Omit<Statement, 'run_cap_dollars'>): string[][] {
  const cells = ({ cap_dollars, spent_dollars, left_dollars, full, frees_at }: BudgetWindow): string[] => [
    ...[cap_dollars, spent_dollars, held_dollars, left_dollars].map(dollarsOrDash),
    frees_at ? `full until ${frees_at}` : full ? 'too low for one request: raise it' : '',
  ];
  return [
    ['24 hours', ...cells(daily)],
    ['month', ...cells(monthly)],
  ];
}

const named = (name: string, rows: string[][]): string[][] => rows.map((row, at) => [at === 0 ? name : '', ...row]);

const zombieRows = ({ zombie, run_cap_dollars: cap, ...budget }: ZombieBudget): string[][] =>
  named(zombie, [...windowRows(budget), ...(cap === null ? [] : [['each run', dollarsOrDash(cap)]])]);

const isCapped = ({ daily, monthly }: InstallationStatement): boolean =>
  daily.cap_dollars !== null || monthly.cap_dollars !== null;

async function budget(settings: Settings, zombie: string, { json }: CommonOptions): Promise<number> {
  const params = zombie && zombieParams(zombie);
  const { items, installation } = await ask(settings, async (api) => ({
    items: params
      ? [await api.call('getBudget', { params })]
      : await api.all('listBudgets', { query: { limit: 1000 } }),
    installation: await api.call('getCaps'),
  }));
  const rows = [
    ...items.flatMap(zombieRows),
    ...(isCapped(installation) ? named('(installation)', windowRows(installation)) : []),
  ];
  if (json) printJson(params ? items[0] : { items }, 2);
  else if (rows.length === 0) note('Nothing is installed, and nothing has been spent.');
  else print(headedTable(['ZOMBIE', ...HEADS], rows));
  printCapWarnings(installation.warnings);
  return EXIT.success;
}

const capOf = (typed: string | undefined, flag: string): number | null | undefined =>
  typed === undefined ? undefined : /^none$/i.test(typed) ? null : dollarsOf(typed, flag, ', or "none"');

async function cap(settings: Settings, { daily, monthly, json }: CapOptions): Promise<number> {
  const body = { daily_dollars: capOf(daily, '--daily'), monthly_dollars: capOf(monthly, '--monthly') };
  const isChange = daily !== undefined || monthly !== undefined;
  const statement = await ask(settings, (api) => (isChange ? api.call('setCaps', { body }) : api.call('getCaps')));
  if (json) printJson(statement, 2);
  else print(headedTable(HEADS, windowRows(statement)));
  if (!isCapped(statement)) note('The installation has no cap. Set one: zombiectl cap --daily 100 --monthly 1500');
  printCapWarnings(statement.warnings);
  return EXIT.success;
}

export default function addCommands(program: Command): void {
  action(
    program.command('budget [zombie]').description('show caps, spend and what is left'),
    (settings, options, zombie) => budget(settings, zombie, options),
  );
  action<CapOptions>(
    program
      .command('cap')
      .description('show or set the caps of the whole installation')
      .option('--daily <dollars>', 'for all runs together, in a rolling 24 hours; "none" removes it')
      .option('--monthly <dollars>', 'the same, in the UTC month'),
    cap,
  );
}
