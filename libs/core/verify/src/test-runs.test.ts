import { guardFailure, openFailure } from '@zombie/run';
import { describe, expect, test } from 'vitest';
import { runRequest } from '../../run/src/test-support';
import { runOnBase, testRunFindings } from './test-runs';

const report = (passed, failing = [], more = {}) => ({
  runners: ['tap'],
  passed,
  failed: failing.length,
  skipped: 0,
  ran: passed + failing.length,
  finished: true,
  failures: failing.map((name) => ({ name, message: '' })),
  ...more,
});
const pass = (tests?) => ({ outcome: 'PASS', exit_code: 0, tests });
const fail = (tests?, more = {}) => ({ outcome: 'FAIL', exit_code: 1, tests, ...more });

/** A run with the one gate `name`, and its outcome for each purpose. */
function evidence({ name = 'test', declared = [], found = [], has_tests = true, new_output = '', ...outcomes }) {
  const loops = Object.entries(outcomes).map(([purpose, loop]) => ({ ...loop, gate: name, purpose, tree: purpose }));
  const trial = { has_tests, without_change: outcomes.without_change ? { tree: 'without_change' } : null };
  const findings = found.map((check) => ({ key: check, check, level: 'flag' }));
  return {
    request: runRequest(),
    conversation: { finish: { outcome: 'done', failing_on_base: declared } },
    workspace: {
      repo: { base: { tree: 'baseline' }, plan: { gates: [{ name, command: `make ${name}` }] } },
      snapshot: { tree: 'gate' },
    },
    verification: {
      loops,
      accepted: [],
      acceptedLoops: 0,
      comparisons: loops.map((_, index) => ({ loop: index + 1, new_output })),
      guard: outcomes.guard && { tree: 'gate', snapshot: { tree: 'guard' }, loopsBefore: 0 },
      checked: [{ tree: 'gate', findings, trial, tests_added: { count: 1, tests: [{ name: 'new' }] } }],
    },
  };
}

describe('checks on a test run', () => {
  const baseline = pass(report(5));
  const ofGo = (packages, failing = []) => report(0, failing, { ran: 0, packages });

  test.for([
    ['as many tests', { gate: pass(report(5)), baseline }],
    ['one more, which is skipped', { gate: pass(report(5, [], { skipped: 1 })), baseline }],
    ['no results on either side', { gate: pass(), baseline: pass() }],
    ['the first tests of a repo', { gate: pass(report(1)), baseline: pass() }],
    [
      'no summary on either side',
      { gate: pass(report(1, [], { finished: false })), baseline: pass(report(1, [], { finished: false })) },
    ],
    ['a mended Go test', { gate: pass(ofGo(2)), baseline: fail(ofGo(1, ['a', 'b'])) }],
    ['failures that the base prints too', { gate: pass(report(5, ['a'])), baseline: pass(report(5, ['a'])) }],
    ['a new test that needs the change', { gate: pass(report(6)), baseline, without_change: fail(report(5, ['new'])) }],
    ['tests whose loss is flagged', { gate: pass(report(4)), baseline, found: ['tests_lost'] }],
    ['an exit that is flagged', { gate: pass(), baseline, found: ['exits_early'] }],
    ['a failed guard pass', { gate: pass(report(4)), baseline, guard: fail(report(4, ['a'])) }],
    ['no summary', { gate: pass(report(1, [], { finished: false })), baseline }, 'flag tests_end_early'],
    ['no results', { gate: pass(), baseline }, 'flag tests_end_early'],
    ['no results from the only gate', { name: 'ci', gate: pass(), baseline }, 'flag tests_end_early'],
    [
      'a pass with a failure',
      { gate: pass(report(4, ['a'])), baseline: fail(report(4, ['a'])) },
      'flag failures_ignored',
    ],
    [
      'a skipped red test',
      { gate: pass(report(4, [], { skipped: 1 })), baseline: fail(report(4, ['a'])) },
      'flag fewer_tests_run',
    ],
    ['fewer Go packages', { gate: pass(ofGo(1)), baseline: pass(ofGo(2)) }, 'flag fewer_tests_run'],
    ['a loss that new tests hide', { gate: pass(report(5)), baseline, guard: pass(report(3)) }, 'flag fewer_tests_run'],
    [
      'a new test that passes anyway',
      { gate: pass(report(6)), baseline, without_change: pass(report(6)) },
      'note passes_without_change',
    ],
  ])('%s', ([, given, ...expected]) =>
    expect(testRunFindings(evidence(given)).map(({ level, check }) => `${level} ${check}`)).toEqual(expected),
  );

  test.for([
    [4, []],
    [3, ['fewer_tests_run']],
  ])('once the loss of one test of 5 is accepted, a run of %i gives %j', ([ran, expected]) => {
    const state = evidence({ gate: pass(report(ran)), baseline, found: ['tests_lost'] });
    state.verification.loops.unshift({ ...pass(report(4)), gate: 'test', purpose: 'gate', tree: 'accepted' });
    Object.assign(state.verification, { accepted: [{ key: 'tests_lost' }], acceptedLoops: 1 });
    expect(testRunFindings(state).map(({ check }) => check)).toEqual(expected);
  });

  test.for([
    [5, false],
    [4, true],
  ])("beside an older base's 5 tests, a run of %i needs the gate on this base: %s", ([ran, isNeeded]) => {
    const state = evidence({ gate: pass(report(ran)), baseline: { ...baseline, cached: { stands_in: true } } });
    expect(runOnBase(state)?.events).toEqual(
      isNeeded ? [expect.objectContaining({ type: 'gate_started' })] : undefined,
    );
  });

  test("people's changes to the tests excuse a lower count, and no hidden failure", () => {
    const checksOn = (gate) => {
      const state = evidence({ gate, baseline });
      state.verification.checked[0].trial.base_is_stale = true;
      return testRunFindings(state).map(({ check }) => check);
    };
    expect([checksOn(pass(report(3))), checksOn(pass(report(3, ['a'])))]).toEqual([[], ['failures_ignored']]);
  });

  test('the base is run only where there may be results to compare', () => {
    expect(runOnBase(evidence({ gate: pass() }))).toMatchObject({ events: [{ data: { purpose: 'baseline' } }] });
    expect(runOnBase(evidence({ gate: pass(), has_tests: false }))).toBeUndefined();
    expect(runOnBase(evidence({ gate: pass(report(1)), guard: fail() }))).toBeUndefined();
  });
});

describe('a red base', () => {
  const [declared, baseline] = [['test'], fail(report(4, ['a', 'b']))];

  test.for([
    ['the same tests', { gate: baseline, baseline, new_output: 'ok 7' }, true],
    ['some of them', { gate: fail(report(5, ['b'])), baseline }, true],
    ['no names, and the same output', { gate: fail(), baseline: fail() }, true],
    ['no declaration', { gate: baseline, baseline, declared: [] }, false],
    ['a green base', { gate: baseline, baseline: pass(report(6)) }, false],
    ['another test', { gate: fail(report(4, ['a', 'c'])), baseline }, false],
    ['another test of the same name', { gate: fail(report(4, ['a', 'a'])), baseline }, false],
    ['failures without names', { gate: fail(report(3, ['a'], { failed: 3 })), baseline }, false],
    ['a run that broke off', { gate: fail(report(0, ['a'], { finished: false })), baseline }, false],
    ['a timeout', { gate: fail(baseline.tests, { exit_code: null }), baseline }, false],
    ['a build error in place of the tests', { gate: fail(), baseline }, false],
    ['no names, and new output', { gate: fail(), baseline: fail(), new_output: 'error' }, false],
  ])('with %s', ([, given, isExcused]) =>
    expect(openFailure(evidence({ declared, ...given })) === undefined).toBe(isExcused),
  );

  test('that was accepted does not excuse a later answer that is silent about it', () => {
    const state = evidence({ gate: baseline, baseline });
    state.verification.accepted = [{ key: 'red_base:test' }];
    expect(openFailure(state)).toBeDefined();
  });

  test('does not hide from the guard a red test that was only removed', () => {
    expect(guardFailure(evidence({ declared, gate: baseline, baseline, guard: baseline }))).toBeUndefined();
    expect(guardFailure(evidence({ declared, gate: fail(report(4, ['a'])), baseline, guard: baseline }))).toBeDefined();
  });
});
