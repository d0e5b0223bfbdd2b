import { expect, test } from 'vitest';
import { adviceOn } from './setup-advice';

const gate = { name: 'test', command: 'make test', max_repair_loops: 3, timeout_ms: 600_000 };
const plan = { setup: null, env: {}, memory_bytes: 4 * 2 ** 30, gates: [gate] };

test.each([
  ['The command timed out after 600 s.', '', 'timeout', 'timeout: 30m'],
  ['The command passed the memory limit of 4096 MiB.', '', 'memory', 'memory: 8g'],
  ['', 'FATAL ERROR: JavaScript heap out of memory', 'memory', 'NODE_OPTIONS'],
  ['The service (pg --disk) exited.', '', 'service', '"ready"'],
  ['', 'error: no such command: `nextest`', 'missing_program', 'nextest'],
  [
    'It exited with code 1. The sandbox blocked a.example:443, b.example:81: see network.allow.',
    '',
    'blocked_host',
    '--allow-host a.example --allow-host b.example:81',
  ],
  ['', '\x1b[31mgo: go.mod requires go >= 1.99 (running go 1.22)', 'version', 'go >= 1.99'],
  ['', "ModuleNotFoundError: No module named 'yaml'", 'missing_package', 'needs yaml'],
  ['', 'npm warn EBADENGINE Unsupported engine\nlint: 1 problem', 'failed', 'code 1'],
])('%j with the output %j is a case of %s', (problem, output, cause, words) => {
  const advice = adviceOn({ gate, plan, execution: { problem, exit_code: 1 }, output, file: '.zombie.yaml' });

  expect(advice.cause).toBe(cause);
  expect(`${advice.problem} ${advice.fix}`).toContain(words);
});

test('a pin that is not met is the first suspect of a failure with no other cause', () => {
  const pins = [{ tool: 'node' as const, wanted: '99', from: '.nvmrc', used: '20.0.0', mismatch: 'It differs.' }];
  const failure = { gate, plan: { ...plan, pins }, execution: { exit_code: 1 }, output: '', file: '.zombie.yaml' };

  expect(adviceOn(failure).fix).toMatch(/^First try the version of node/);
});
