import { randomUUID } from 'node:crypto';
import { Approval, ApprovalId, ApprovalPage, BadInput } from '@zombie/contracts';
import { Api } from '../client/api';
import { actorOf, runIdOf, type Common } from '../commands/common';
import { approvalLines, approvalTable } from '../display/approval';
import { note, print, printJson } from '../display/output';
import { EXIT } from '../exit-codes';
import type { Settings } from '../settings';
import { withQuery } from './pages';

export interface ListOptions extends Common {
  status: string;
  zombie?: string;
  run?: string;
  limit: string;
  cursor?: string;
}

export interface DecideOptions extends Common {
  reason?: string;
}

function pathOf(id: string): string {
  if (ApprovalId.safeParse(id).success) return `/v1/approvals/${id}`;
  throw new BadInput(`${JSON.stringify(id)} is not an approval id. "zombiectl approvals list" shows the ids.`);
}

function printApproval(approval: Approval, { json }: Common): number {
  if (json) printJson(approval, 2);
  else print(approvalLines(approval));
  return EXIT.success;
}

export async function list(settings: Settings, options: ListOptions): Promise<number> {
  const { json, status, zombie, run, limit, cursor } = options;
  const query = { zombie, run: run && runIdOf(run), limit, cursor, status: status === 'all' ? undefined : status };
  const page = await Api.use(settings, 'read', (api) => api.json(ApprovalPage, withQuery('/v1/approvals', query)));
  const { items, next_cursor } = page;
  if (json) printJson(page, 2);
  else if (items.length === 0) note(status === 'pending' ? 'No call waits for approval.' : 'No approvals.');
  else if (status !== 'pending') print(approvalTable(items));
  else print(items.flatMap((each) => [{ text: '' }, ...approvalLines(each)]).slice(1));
  if (!json && next_cursor) note(`For more, add: --cursor ${next_cursor}`);
  return EXIT.success;
}

export async function show(settings: Settings, id: string, options: Common): Promise<number> {
  const path = pathOf(id);
  return printApproval(await Api.use(settings, 'read', (api) => api.json(Approval, path)), options);
}

export async function decide(
  settings: Settings,
  verb: 'approve' | 'deny',
  id: string,
  options: DecideOptions,
): Promise<number> {
  const path = `${pathOf(id)}/${verb}`;
  const body = { reason: options.reason, actor: actorOf(settings), event_id: randomUUID() };
  const { approval, idle } = await Api.use(settings, 'read', async (api) => ({
    approval: await api.json(Approval, path, body),
    idle: api.link.isHost,
  }));
  printApproval(approval, options);
  const wait = `"zombiectl run wait ${approval.run_id}"`;
  note(idle ? `Nothing is working on the run now. ${wait} carries it on.` : `${wait} follows the run.`);
  return EXIT.success;
}
