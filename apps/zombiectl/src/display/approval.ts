import { oneLine, type Approval } from '@zombie/contracts';
import { approvalOutcome, exactCall } from '@zombie/narrate';
import { headedTable, indented, table, type Line } from '@zombie/terminal';

const timeOf = (at: string): string => `${at.slice(0, 16).replace('T', ' ')}Z`;

export const howToDecide = ({ id, expires_at }: Approval): string =>
  `Decide by ${timeOf(expires_at)}:\n  zombiectl approvals approve ${id}\n  zombiectl approvals deny ${id} --reason TEXT`;

/** The call, and what to do about it. */
export const callLines = (approval: Approval): Line[] => [
  { text: indented(exactCall(approval), 2), tone: 'strong' },
  ...(approval.status === 'pending' ? [{ text: howToDecide(approval) }] : []),
];

export function approvalLines(approval: Approval): Line[] {
  const { text, tone } = approvalOutcome(approval);
  const facts = [
    ['Run', `${approval.run_id} of ${approval.zombie}: ${approval.title}`],
    ['Asked', timeOf(approval.requested_at)],
    ['Decided', approval.decided_at ? timeOf(approval.decided_at) : ''],
    ['Reason', approval.reason ?? ''],
    ['The agent says', oneLine(approval.explanation, 600)],
  ].filter(([, value]) => value);
  return [
    { text: `${approval.id}: ${text}`, tone },
    ...table(facts).map((row) => ({ text: row })),
    ...callLines(approval),
  ];
}

export const approvalTable = (approvals: readonly Approval[]): Line[] =>
  headedTable(
    ['APPROVAL', 'STATUS', 'ZOMBIE', 'TOOL', 'ASKED'],
    approvals.map((each) => [each.id, approvalOutcome(each).text, each.zombie, each.tool, timeOf(each.requested_at)]),
  );
