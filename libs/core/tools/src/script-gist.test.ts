import { expect, test } from 'vitest';
import { gistOf } from './calls';

test.for([
  ['text(await tools.exec_command({"cmd":"grep \\"a b\\" x\\nls","login":false}))', 'grep "a b" x ls'],
  [
    `await Promise.all([tools.exec_command({ workdir: '/', cmd: 'ls "a"' }), tools.exec_command({cmd: \`pwd\`})])`,
    'ls "a"; pwd',
  ],
  [
    'tools.apply_patch("*** Begin Patch\\n*** Update File: a.ts\\n+cmd: \\"x\\"\\n*** Delete File: b c.ts\\n")',
    'update a.ts; delete b c.ts',
  ],
  ['const patch = `*** Begin Patch\n*** Add File: a.ts\n+1`; await tools.apply_patch(patch)', 'add a.ts'],
  ['for (const cmd of all) await tools.exec_command({ cmd })', 'exec_command({ cmd })'],
  ['text(await tools.mcp__zombie__finish({}))', 'mcp__zombie__finish({}))'],
  ['text(1 + 1)', 'text(1 + 1)'],
])('%s', ([code, gist]) => {
  const script = `// @exec: {"yield_time_ms": 1000}\n${code}`;
  expect(gistOf({ name: 'exec', input: { script } }, 100)).toBe(`exec ${gist}`);
});

test('a command of megabytes has a gist', () => {
  const script = `tools.exec_command({ cmd: "${'echo \\" '.repeat(1_000_000)}" })`;
  expect(gistOf({ name: 'exec', input: { script } }, 20)).toMatch(/^exec echo " echo "/);
});
