import type { ReceiptView } from '@zombie/api';
import { limits, oneLine } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, headedTable, note, print, printJson, type Line } from '@zombie/terminal';
import type { Command } from 'commander';
import { action } from '../action';
import { ask } from '../client/ask';
import type { CommonOptions } from '../commands/common';
import { readPages, timeOf, zombieParams, type PageOptions } from './common';

interface EventsOptions extends CommonOptions, PageOptions {
  actor?: string;
  since?: string;
}

async function receiptLines(receipts: readonly ReceiptView[]): Promise<Line[]> {
  const { statusWithLabel } = await import('@zombie/narrate');
  const rows = receipts.map(({ at, actor, event, outcome, run_id, status, failure_label, reason }) => [
    timeOf(at),
    oneLine(actor, 60),
    oneLine(event ?? '-', 40),
    outcome,
    run_id ?? '-',
    status ? statusWithLabel({ status, failure_label }) : '-',
    reason ?? '',
  ]);
  const head = ['TIME', 'ACTOR', 'EVENT', 'OUTCOME', 'RUN', 'STATUS', 'REASON'];
  return headedTable(head, rows);
}

async function events(settings: Settings, name: string, options: EventsOptions): Promise<number> {
  const params = zombieParams(name);
  const { sinceOf } = await import('../commands/since');
  const filter = { actor: options.actor, since: options.since === undefined ? undefined : sinceOf(options.since) };
  const { items: receipts, next_cursor: cursor } = await ask(settings, (api) =>
    readPages(options, limits.receiptsAPage, (page) =>
      api.call('listReceipts', { params, query: { ...filter, ...page } }),
    ),
  );
  if (options.json) for (const receipt of receipts) printJson(receipt);
  else if (receipts.length === 0) note('No events.');
  else print(await receiptLines(receipts));
  if (cursor !== null) note(`For older events, add: --cursor ${cursor}`);
  return EXIT.success;
}

export default function addCommands(program: Command): void {
  action<EventsOptions>(
    program
      .command('events <zombie>')
      .description("list what became of a zombie's triggers, newest first")
      .option('--actor <glob>', 'only from these actors, such as "steer:*"')
      .option('--since <duration|time>', 'only this recent, such as 2h or 2030-01-31T09:00:00Z')
      .option('--limit <n>', 'how many (default: 50, or all with --json)')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    (settings, options, name) => events(settings, name, options),
  );
}
