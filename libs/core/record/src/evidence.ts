import { toDollars } from '@zombie/budget';
import {
  LISTED_IN_EVIDENCE,
  oneLine,
  someOf,
  type ChangeReport,
  type ReportedFinding,
  type RunEvidence,
} from '@zombie/contracts';
import {
  changeReportOf,
  deliveredBy,
  evidenceInQuestion,
  gatesOf,
  guardFailure,
  guardOf,
  hasRepo,
  isAccepted,
  isVerdict,
  lastLoopOn,
  leftOutBy,
  reviewOf,
  stillOpen,
  treeOf,
  type Evidence,
  type RunState,
} from '@zombie/run';
import { findingsIn, flaggedFiles } from '@zombie/verify';

const TEXT_CHARS = 500;
const NAMED_STEPS = 5;

const isChanged = (evidence: Evidence): boolean => treeOf(evidence) !== evidence.workspace.repo?.base.tree;

const gatesIn = (evidence: Evidence): RunEvidence['gates'] =>
  gatesOf(evidence).flatMap(({ name: gate }) => {
    const loop = lastLoopOn(evidence, gate, treeOf(evidence));
    if (!loop?.tests) return loop ? { gate, outcome: loop.outcome } : [];
    const { passed, failed, skipped, packages } = loop.tests;
    return { gate, outcome: loop.outcome, tests: { passed, failed, skipped, ...(packages && { packages }) } };
  });

/** What was accepted stays, even once it is no longer found: it is in the branch's history. */
function reportedFindings(evidence: Evidence): ReportedFinding[] {
  const found = findingsIn(evidence);
  const open = stillOpen(evidence, found);
  return [
    ...open.filter(({ level }) => level === 'hold'),
    ...open.filter(({ level }) => level === 'flag'),
    ...evidence.verification.accepted,
    ...found.filter(
      ({ level, check, key }) => level === 'note' && check !== 'not_checked' && !isAccepted(evidence, key),
    ),
  ];
}

/** The repo's own checks that did not run, a line for each file that has some, and tools that were not as it pins them. */
function notAsInCi({ workspace, verification }: Evidence): string[] {
  const { inferred = [], pins = [] } = workspace.repo?.plan ?? {};
  const leftOut = [...inferred, ...verification.loops.flatMap(leftOutBy).slice(-1)].filter(({ left_out }) => left_out);
  const lines = [...new Set(leftOut.map(({ from }) => from))].map((file) => {
    const names = leftOut.flatMap(({ from, what }) => (from === file ? oneLine(what, 200) : []));
    return `Left out of ${file}: ${someOf(names, NAMED_STEPS)}.`;
  });
  return [...lines, ...pins.flatMap(({ mismatch }) => mismatch ?? [])];
}

function notChecked(evidence: Evidence, gates: RunEvidence['gates']): string[] {
  const [report, review] = [changeReportOf(evidence), reviewOf(evidence)];
  const folder = evidence.workspace.repo?.plan.package;
  const ofChange = [
    folder !== undefined && `The gates are those of the package ${folder}. No code that uses it was tested.`,
    gates.length === 0 && 'No gate ran, since the repo has none.',
    gates.length > 0 &&
      !gates.some(({ tests }) => tests) &&
      'No gate gave test results that could be read, so only exit codes count.',
    ...gates.map(
      ({ gate, outcome }) =>
        outcome === 'FAIL' && `Gate "${gate}" fails on the base too, and may stop there before it reaches the change.`,
    ),
    ...notAsInCi(evidence),
    !evidence.workspace.repo?.plan.guard && 'The guard pass is off, so the change may have altered its own gates.',
    !report && 'The checks on the change did not run.',
    Boolean(report?.trial?.base_is_stale) &&
      "People have changed the tests on the branch, so their number was not compared with the base's.",
    ...(report?.findings ?? []).map(({ check, problem }) => check === 'not_checked' && problem),
  ];
  return [
    ...(isChanged(evidence) ? ofChange : [gates.length === 0 && 'No gate ran, since nothing changed.']),
    !evidence.request.agent?.reviewer && 'The review is off, so nothing compared the work with the spec.',
    Boolean(review && evidence.request.agent?.attachments?.length) && "The reviewer did not see the spec's pictures.",
    review?.verdict === 'failed' && 'The review failed, so nothing compared the work with the spec.',
    review?.verdict === 'approve' &&
      review.requirements.length === 0 &&
      'The reviewer approved, and listed no points of the spec.',
  ].filter((text) => text !== false);
}

const testsIn = (found: ChangeReport['tests_added'] | undefined): RunEvidence['tests_added'] => ({
  count: found?.count ?? 0,
  names: found?.tests.slice(0, LISTED_IN_EVIDENCE).map(({ name }) => name) ?? [],
});

/** All that `run status`, the console and the pull request say of the work. Null where nothing was verified. */
export function evidenceOf(state: RunState): RunEvidence | null {
  if (!state.request.agent || !hasRepo(state) || !(isVerdict(state.lifecycle.ending) || deliveredBy(state)))
    return null;
  const evidence = evidenceInQuestion(state);
  const [report, review, gates] = [changeReportOf(evidence), reviewOf(evidence), gatesIn(evidence)];
  const flagged = new Set(flaggedFiles(evidence));
  const files = (report?.files ?? []).toSorted((a, b) => Number(flagged.has(b.path)) - Number(flagged.has(a.path)));
  // A fork has the original's reviews, and did not pay for them.
  const reviews = state.reviews.done.filter(({ isInherited }) => !isInherited);
  return {
    tree: treeOf(evidence),
    held: state.delivery.isHeld,
    requirements: (review?.requirements ?? []).slice(0, LISTED_IN_EVIDENCE).map(({ text, met, evidence }) => ({
      text: oneLine(text, TEXT_CHARS),
      met,
      ...(evidence && { evidence: oneLine(evidence, TEXT_CHARS) }),
    })),
    files: files.slice(0, LISTED_IN_EVIDENCE),
    file_count: report?.file_count ?? evidence.workspace.snapshot?.file_count ?? 0,
    lines_added: report?.lines_added ?? 0,
    lines_removed: report?.lines_removed ?? 0,
    tests_added: testsIn(report?.tests_added),
    tests_removed: testsIn(report?.tests_removed),
    gates,
    guard_pass: guardOf(evidence)?.snapshot ? (guardFailure(evidence) ? 'FAIL' : 'PASS') : null,
    findings: reportedFindings(evidence),
    not_checked: notChecked(evidence, gates),
    review_dollars: toDollars(reviews.reduce((sum, { cost_nanos }) => sum + cost_nanos, 0)),
  };
}
