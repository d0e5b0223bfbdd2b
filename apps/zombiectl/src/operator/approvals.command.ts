import { randomUUID } from 'node:crypto';
import { ApprovalId, BadInput, type Approval } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, note, print, printJson } from '@zombie/terminal';
import { Option, type Command } from 'commander';
import { action } from '../action';
import { ask } from '../client/ask';
import { actorOf, runIdOf, type CommonOptions } from '../commands/common';

interface ListOptions extends CommonOptions {
  status: string;
  zombie?: string;
  run?: string;
  limit: string;
  cursor?: string;
}

interface DecideOptions extends CommonOptions {
  reason?: string;
  person?: string;
}

function paramsOf(id: string): { id: string } {
  if (ApprovalId.safeParse(id).success) return { id };
  throw new BadInput(`${JSON.stringify(id)} is not an approval id. "zombiectl approvals list" shows the ids.`);
}

async function printApproval(approval: Approval, { json }: CommonOptions): Promise<number> {
  const { approvalLines } = await import('../display/approval');
  if (json) printJson(approval, 2);
  else print(approvalLines(approval));
  return EXIT.success;
}

async function list(settings: Settings, options: ListOptions): Promise<number> {
  const { json, status, zombie, run, limit, cursor } = options;
  const query = { zombie, run: run && runIdOf(run), limit, cursor, status: status === 'all' ? undefined : status };
  const page = await ask(settings, (api) => api.call('listApprovals', { query }));
  const { items, next_cursor } = page;
  const { approvalLines, approvalTable } = await import('../display/approval');
  if (json) printJson(page, 2);
  else if (items.length === 0) note(status === 'pending' ? 'No call waits for approval.' : 'No approvals.');
  else if (status !== 'pending') print(approvalTable(items));
  else print(items.flatMap((each) => [{ text: '' }, ...approvalLines(each)]).slice(1));
  if (!json && next_cursor) note(`For more, add: --cursor ${next_cursor}`);
  return EXIT.success;
}

async function show(settings: Settings, id: string, options: CommonOptions): Promise<number> {
  const params = paramsOf(id);
  return printApproval(await ask(settings, (api) => api.call('getApproval', { params })), options);
}

async function decide(
  settings: Settings,
  verb: 'approve' | 'deny',
  id: string,
  options: DecideOptions,
): Promise<number> {
  const params = paramsOf(id);
  const body = { reason: options.reason, person: options.person, actor: actorOf(settings), event_id: randomUUID() };
  const { approval, idle } = await ask(settings, async (api) => ({
    approval: await api.call(verb, { params, body }),
    idle: api.link.isHost,
  }));
  await printApproval(approval, options);
  const wait = `"zombiectl run wait ${approval.run_id}"`;
  note(idle ? `Nothing is working on the run now. ${wait} carries it on.` : `${wait} follows the run.`);
  return EXIT.success;
}

export default function addCommands(program: Command): void {
  const approvals = program.command('approvals').description('decide the calls that wait for a person');
  const statuses = ['pending', 'approved', 'denied', 'expired', 'withdrawn', 'all'];
  action<ListOptions>(
    approvals
      .command('list')
      .description('show the calls that wait, newest first')
      .addOption(new Option('--status <status>', 'which approvals').choices(statuses).default('pending'))
      .option('--zombie <name>', "only this zombie's")
      .option('--run <run>', "only this run's")
      .option('--limit <count>', 'how many, up to 200', '50')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    (settings, options) => list(settings, options),
  );
  action(approvals.command('show <id>').description('print one, with the exact call'), (settings, options, id) =>
    show(settings, id, options),
  );
  const verbs = [
    ['approve', 'let the call run, once', 'a note for the log'],
    ['deny', 'refuse the call', 'what the agent is told'],
  ] as const;
  for (const [verb, description, reason] of verbs) {
    action<DecideOptions>(
      approvals
        .command(`${verb} <id>`)
        .description(description)
        .option('--reason <text>', reason)
        .option('--person <name>', 'who decided, if you pass on their decision'),
      (settings, options, id) => decide(settings, verb, id, options),
    );
  }
}
