import type { EntryView, ThreadView } from '@zombie/api';
import { formatDollars } from '@zombie/budget';
import { oneLine } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { CAUSES, closing, placeName, STATUS_TONES, statusWithLabel } from '@zombie/narrate';
import { EXIT, headedTable, indented, note, print, printJson, table, type Line } from '@zombie/terminal';
import { ask } from '../client/ask';
import type { CommonOptions } from '../commands/common';
import { callLines } from '../display/approval';
import { checkThread, readPages, timeOf, zombieParams, type PageOptions } from './common';

export type ThreadsOptions = CommonOptions & PageOptions;

const A_PAGE = 200;

const listLines = (threads: readonly ThreadView[]): Line[] => [
  ...headedTable(
    ['THREAD', 'STATUS', 'ZOMBIE', 'WHERE', 'ACTIVE', 'TITLE'],
    threads.map(({ id, run, zombie, place, active_at, title }) => [
      id,
      run ? statusWithLabel(run) : '-',
      zombie,
      oneLine(placeName(place), 40),
      timeOf(active_at),
      oneLine(title, 72),
    ]),
  ),
  ...threads.flatMap(({ id, problem }): Line[] =>
    problem ? [{ text: `${id} cannot post: ${problem}`, tone: 'warning' }] : [],
  ),
];

function headLines({ id, title, place, url, run, problem }: ThreadView): Line[] {
  const facts = [
    ['Thread', `${id}: ${title}`],
    ['Where', url ?? placeName(place)],
    ['Run', run ? `${run.id} ${statusWithLabel(run)}, ${formatDollars(run.cost_dollars)}` : ''],
    ['Branch', run?.branch ?? ''],
    ['Pull request', run?.pull_request ?? ''],
    ['Cannot post', problem ?? ''],
  ].filter(([, value]) => value);
  return table(facts).map((text) => ({ text }));
}

/** Whatever anyone wrote is indented, so that it cannot pass for another's entry. */
function entryLines({ at, entry }: EntryView, { zombie, run }: ThreadView): Line[] {
  const head = (who: string, tone: Line['tone']): Line => ({ text: `\n${timeOf(at)}  ${who}`, tone });
  const body = (text: string | null, tone?: Line['tone']): Line[] =>
    text?.trim() ? [{ text: indented(text.trim(), 2), tone }] : [];
  switch (entry.kind) {
    case 'message':
      return [entry.cause ? head(CAUSES[entry.cause], 'warning') : head(entry.actor, 'strong'), ...body(entry.text)];
    case 'report':
      return [
        head(`${zombie}: ${entry.status}`, STATUS_TONES[entry.status]),
        ...body(entry.text),
        ...body(entry.problem, 'warning'),
        ...body(entry.delivered ? `Delivered to ${entry.pull_request ?? entry.branch}` : null, 'quiet'),
        ...(run?.approval && run.approval.id === entry.approval?.id
          ? callLines(run.approval)
          : body(entry.approval && `It asked to call ${entry.approval.tool}: ${entry.approval.id}`, 'quiet')),
      ];
    case 'note':
      return [head('the runtime', 'quiet'), ...body(entry.text)];
    case 'close':
      return [head(closing(entry), 'quiet')];
  }
}

async function list(settings: Settings, options: ThreadsOptions, name: string): Promise<void> {
  const filter = name ? zombieParams(name) : undefined;
  const { items, next_cursor } = await ask(settings, async (api) => {
    const found = await readPages(options, A_PAGE, (page) =>
      api.call('listThreads', { query: { ...filter, ...page } }),
    );
    // A misspelt name is told from a zombie with no threads.
    if (filter && found.items.length === 0) await api.call('getZombie', { params: filter });
    return found;
  });
  if (options.json) for (const thread of items) printJson(thread);
  else if (items.length > 0) print(listLines(items));
  else note(`No threads. Begin one with: zombiectl steer ${name || '<zombie>'} MESSAGE --thread NAME`);
  if (next_cursor !== null) note(`For more threads, add: --cursor ${next_cursor}`);
}

async function show(settings: Settings, options: ThreadsOptions, zombie: string, name: string): Promise<void> {
  const params = { ...zombieParams(zombie), thread: checkThread(name) };
  const [thread, { items, next_cursor }] = await ask(settings, (api) =>
    Promise.all([
      api.call('getThread', { params }),
      readPages(options, A_PAGE, (query) => api.call('listThreadEntries', { params, query })),
    ]),
  );
  const entries = items.toReversed();
  if (options.json) for (const entry of entries) printJson(entry);
  else print([...headLines(thread), ...entries.flatMap((entry) => entryLines(entry, thread))]);
  if (next_cursor !== null) note(`For earlier entries, add: --cursor ${next_cursor}`);
}

export async function threads(
  settings: Settings,
  options: ThreadsOptions,
  zombie: string,
  thread: string,
): Promise<number> {
  await (thread ? show(settings, options, zombie, thread) : list(settings, options, zombie));
  return EXIT.success;
}
