import {
  describeCounts,
  type CheckedChange,
  type Execution,
  type Finding,
  type Gate,
  type TestReport,
} from '@zombie/contracts';
import {
  baselineOf,
  changeReportOf,
  failingSentence,
  gatesOf,
  gateStep,
  guardFailure,
  guardOf,
  lastLoopOn,
  nameTests,
  newFailures,
  standInOf,
  stillOpen,
  treeOf,
  type Evidence,
  type GateLoop,
  type NumberedLoop,
  type Step,
} from '@zombie/run';

const ABOUT_TESTS = /test|\bspec|mocha|jest|\btox\b/i;

const loopOf = (evidence: Evidence, { name }: Gate): NumberedLoop | undefined =>
  lastLoopOn(evidence, name, treeOf(evidence));

/** A test run that exits at once may print nothing, so a gate with no results counts if it may have had some. */
function testGates(evidence: Evidence): readonly Gate[] {
  const trial = changeReportOf(evidence)?.trial;
  if (!trial) return [];
  const isTestGate = (gate: Gate): boolean =>
    loopOf(evidence, gate)?.tests !== undefined ||
    (trial.has_tests && ABOUT_TESTS.test(`${gate.name} ${gate.command}`));
  const found = gatesOf(evidence).filter(isTestGate);
  // A gate that fails the guard pass has its finding.
  const flagged = guardFailure(evidence)?.gate;
  return (found.length === 0 && trial.has_tests ? gatesOf(evidence) : found).filter(({ name }) => name !== flagged);
}

const baseOf = (evidence: Evidence, { name }: Gate): GateLoop | undefined =>
  baselineOf(evidence, name) ?? standInOf(evidence, name);

/** Each test gate's results are compared with the base's. A stand-in can clear a change, but never flag one. */
export function runOnBase(evidence: Evidence): Step | undefined {
  const report = changeReportOf(evidence);
  const isCleared = (gate: Gate): boolean =>
    !!report && !!standInOf(evidence, gate.name) && !findingOn(evidence, gate, report);
  const gate = testGates(evidence).find((each) => !baselineOf(evidence, each.name) && !isCleared(each));
  return gate && gateStep(evidence, gate, 'baseline');
}

/** Goes through the test gates on the base with the change's tests, until one fails, as it should. */
function triedWithoutChange(evidence: Evidence): { next?: Gate; allPass: boolean } {
  const tree = changeReportOf(evidence)?.trial?.without_change?.tree;
  const gates = testGates(evidence).filter((gate) => loopOf(evidence, gate)?.tests);
  if (!tree || gates.length === 0) return { allPass: false };
  for (const gate of gates) {
    const [loop, base] = [lastLoopOn(evidence, gate.name, tree), baseOf(evidence, gate)];
    if (!loop) return { next: gate, allPass: false };
    if (loop.outcome === 'FAIL' && !(base && newFailures(loop, base)?.length === 0)) return { allPass: false };
  }
  return { allPass: true };
}

export function runWithoutChange(evidence: Evidence): Step | undefined {
  const { next } = triedWithoutChange(evidence);
  return next && gateStep(evidence, next, 'without_change');
}

const flag = (check: string, cause: string, problem: string): Finding => ({
  key: `${check}:${cause}`,
  check,
  level: 'flag',
  problem,
});

function endedEarly({ gate, outcome, tests }: NumberedLoop, base: TestReport | undefined): Finding | undefined {
  const isCutShort = tests ? !tests.finished && base?.finished !== false : base?.finished;
  if (outcome !== 'PASS' || !isCutShort) return undefined;
  const how = tests ? 'its test run ends before its summary' : 'it reports no tests';
  const before = base ? ` On the base: ${describeCounts(base)}.` : '';
  return flag('tests_end_early', gate, `Gate "${gate}" passes, but ${how}.${before}`);
}

function hiddenFailures({ gate, outcome, tests }: NumberedLoop, base: Execution): Finding | undefined {
  // A runner's own tests may print failures, and then they do on the base too.
  const usual = base.outcome === 'PASS' ? (base.tests?.failed ?? 0) : 0;
  if (outcome !== 'PASS' || !tests || tests.failed <= usual) return undefined;
  const problem = `Gate "${gate}" passes, although it reports failing tests.${failingSentence(tests)}`;
  return flag('failures_ignored', `${gate}:${tests.failed}`, problem);
}

function fewerTests({ gate, purpose, tests }: NumberedLoop, base: TestReport | undefined): Finding | undefined {
  if (!tests || !base) return undefined;
  const isByPackage = tests.ran >= base.ran;
  const [now, before] = isByPackage ? [tests.packages ?? 0, base.packages ?? 0] : [tests.ran, base.ran];
  if (now >= before) return undefined;
  const what = isByPackage ? 'runs the tests of fewer packages' : 'runs fewer tests';
  const skips = tests.skipped > base.skipped ? ` It skips ${tests.skipped - base.skipped} more.` : '';
  const subject = purpose === 'guard' ? `With the judge files as they were, gate "${gate}"` : `Gate "${gate}"`;
  const problem = `${subject} ${what} than on the base: ${now}, down from ${before}.${skips}`;
  return flag('fewer_tests_run', `${gate}:${before - now}`, problem);
}

/** An accepted finding explains what the accepted work did to the tests, and no further loss. */
function isWorseThanAccepted({ verification: { loops, acceptedLoops } }: Evidence, loop: NumberedLoop): boolean {
  const accepted = loops
    .slice(0, acceptedLoops)
    .findLast(({ gate, purpose }) => gate === loop.gate && purpose === 'gate');
  return Boolean(endedEarly(loop, accepted?.tests) ?? fewerTests(loop, accepted?.tests));
}

/** At most one, and none whose cause the change's files have shown. */
function findingOn(evidence: Evidence, gate: Gate, report: CheckedChange): Finding | undefined {
  const [loop, base] = [loopOf(evidence, gate), baseOf(evidence, gate)];
  if (!loop || !base) return undefined;
  const causes = isWorseThanAccepted(evidence, loop) ? stillOpen(evidence, report.findings) : report.findings;
  const shown = (check: string): boolean => causes.some((each) => each.check === check && each.level !== 'note');
  const hidden = hiddenFailures(loop, base);
  if (hidden || shown('exits_early')) return hidden;
  const early = endedEarly(loop, base.tests);
  if (early || report.trial?.base_is_stale || shown('tests_lost') || shown('tests_skipped')) return early;
  // New tests can make up the number, and the guard pass has fewer of them.
  const guardTree = guardOf(evidence)?.snapshot?.tree;
  const guarded = guardTree === undefined ? undefined : lastLoopOn(evidence, gate.name, guardTree);
  return fewerTests(loop, base.tests) ?? (guarded && fewerTests(guarded, base.tests));
}

/** What the gates' test results show, beside those of the base. */
export function testRunFindings(evidence: Evidence): Finding[] {
  const report = changeReportOf(evidence);
  if (!report) return [];
  const flags = testGates(evidence).flatMap((gate) => findingOn(evidence, gate, report) ?? []);
  if (flags.length > 0 || !triedWithoutChange(evidence).allPass) return flags;
  const { tests, count } = report.tests_added;
  const names = nameTests(
    tests.map(({ name }) => name),
    count,
  );
  const problem = `These new tests pass without the change too: ${names}.`;
  return [{ key: 'passes_without_change', check: 'passes_without_change', level: 'note', problem }];
}
