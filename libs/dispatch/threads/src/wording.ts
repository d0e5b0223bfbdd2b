import {
  CONSOLE_PATH,
  codeOfApproval,
  type Approval,
  type EntryOf,
  type Place,
  type Post,
  type PostPart,
  type RunRecord,
} from '@zombie/contracts';
import { exactCall } from '@zombie/narrate';
import { toRecord } from '@zombie/record';
import type { RunState } from '@zombie/run';

/** Slack's blocks take 3,000 characters, and nobody should approve a call that they saw only in part. */
const CALL_LENGTH = 2500;

const plain = (text: string): PostPart => ({ kind: 'plain', text });
const maybe = <Value>(value: Value | null | false | '', part: (value: Value) => PostPart): PostPart[] =>
  value ? [part(value)] : [];

function approvalParts(approval: Approval, isDecidedHere: boolean): PostPart[] {
  const until = `${approval.expires_at.slice(0, 16).replace('T', ' ')} UTC`;
  return [
    plain(`Call ${codeOfApproval(approval.id)} needs an approval by ${until}.`),
    fitsInPost(approval) ? { kind: 'code', text: exactCall(approval) } : plain('It is too long to show here.'),
    ...(isDecidedHere ? [] : [plain('Read and decide it in the console, or begin with:')]),
    ...(isDecidedHere ? [] : [{ kind: 'code', text: `zombiectl approvals show ${approval.id}` } as const]),
  ];
}

export const fitsInPost = (approval: Approval): boolean => exactCall(approval).length <= CALL_LENGTH;

function closingWords(
  { status, problem, delivered, pull_request, branch }: EntryOf<'report'>,
  isLate: boolean,
): PostPart[] {
  const where = pull_request
    ? [{ kind: 'link', text: 'The change is in', url: pull_request } as const]
    : maybe(branch, (name) => plain(`The change is on the branch ${name}.`));
  switch (status) {
    case 'NEEDS_INPUT':
      return [plain('The work waits for your answer. Reply here.')];
    case 'NEEDS_REVIEW':
      return [plain(`A person has to look at this. ${problem ?? ''}`.trim()), ...where];
    case 'FAILED':
      if (isLate) return [plain('An earlier attempt failed, and the work has gone on since.')];
      return [plain('The work has failed:'), { kind: 'code', text: problem ?? '' }, plain('A reply here tries again.')];
    default:
      return delivered ? where : [];
  }
}

/** What is posted in `place` for a report, if anything. `hasApprovers` is whether anyone may decide there. One that `isLate` has been overtaken. */
export function reportPost(
  report: EntryOf<'report'>,
  place: Place,
  hasApprovers: boolean,
  isLate = false,
): Omit<Post, 'mark'> | undefined {
  const { approval, delivered, pull_request, text } = report;
  if (approval) {
    const isDecidedHere = hasApprovers && fitsInPost(approval);
    return { parts: approvalParts(approval, isDecidedHere), approval: isDecidedHere ? approval.id : undefined };
  }
  // A delivery describes itself on its pull request.
  if (delivered && place.kind === 'forge' && place.is_pull && pull_request?.endsWith(`/${place.number}`))
    return undefined;
  const parts = [...maybe(text.trim(), (text) => ({ kind: 'prose', text })), ...closingWords(report, isLate)];
  return parts.length > 0 ? { parts } : undefined;
}

const ENDED: Readonly<Record<string, string>> = {
  COMPLETED: 'has finished',
  NEEDS_INPUT: 'waits for an answer',
  NEEDS_REVIEW: 'has finished, and a person has to look at its work',
  FAILED: 'has failed',
  CANCELLED: 'was stopped',
};

function activityOf(state: RunState | undefined, isStopped: boolean): string {
  const { lifecycle, calls, conversation, side, workspace, request } = state ?? {};
  if (lifecycle?.ending) return ENDED[lifecycle.ending.status] ?? 'has ended';
  if (calls?.approval) return 'waits for an approval';
  if (lifecycle?.outage) return "waits for its model's provider";
  if (!lifecycle?.startedAt) return isStopped ? 'is paused, and has this in its queue' : 'has this in its queue';
  if (side?.open?.role === 'reviewer') return 'is having its change reviewed';
  if (conversation?.stage?.answered && workspace?.snapshot) return 'is checking its change';
  return request?.source.kind !== 'scratch' && !workspace?.setup ? 'is setting the repo up' : 'is working';
}

/** A reply that broke off is charged its worst case. */
const costOf = ({ cost_dollars, estimated_dollars }: RunRecord): string =>
  cost_dollars < 0.01 ? 'under $0.01' : `${estimated_dollars > 0 ? 'at most ' : ''}$${cost_dollars.toFixed(2)}`;

/** The one comment that says how the work stands. Its words change seldom, since each change is a request. */
export function statusParts(
  zombie: { name: string; isStopped: boolean },
  run: string,
  state: RunState | undefined,
  consoleUrl: string | undefined,
): PostPart[] {
  const record = state && toRecord(state);
  const cost = record?.ended_at ? ` It has cost ${costOf(record)}.` : '';
  return [
    plain(`${zombie.name} ${activityOf(state, zombie.isStopped)}.${cost}`),
    ...maybe(record?.pull_request ?? null, (url) => ({ kind: 'link', text: 'Pull request:', url })),
    consoleUrl
      ? { kind: 'link', text: 'Every step:', url: `${consoleUrl}${CONSOLE_PATH}/runs/${run}` }
      : plain(`Run: ${run}`),
  ];
}
