import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, makefile, writeFiles } from '../support/repo';

test('setup explains every failure with no key, and tries the edited file before it is committed', async () => {
  const zombie = new Installation();
  const cwd = createRepo({
    Makefile: makefile({ lint: 'no-such-linter', test: 'node --test' }),
    '.nvmrc': '999\n',
    'a.test.js': "require('node:test')('rounds', () => require('node:assert').ok(process.env.MODE));\n",
  });
  const saved = () => readFileSync(join(cwd, '.zombie.yaml'), 'utf8');

  expect(await zombie.json(['setup'], { cwd })).toMatchObject({
    ready: false,
    warnings: [expect.stringContaining('999')],
    file: { path: '.zombie.yaml', change: 'created' },
    steps: [
      { name: 'lint', cause: 'missing_program', problem: expect.stringContaining('no-such-linter') },
      { name: 'test', cause: 'failing_tests', output: expect.stringContaining('a.test.js > rounds') },
      { name: 'build', outcome: 'PASS' },
    ],
  });

  const edited = `${saved().replace('make lint', 'echo skipped # for now')}env: { MODE: test }\n`;
  writeFiles(cwd, { '.zombie.yaml': edited });
  const { code, stdout, stderr } = await zombie.cli(['setup'], { cwd });

  expect(code, stdout).toBe(0);
  expect(saved()).toBe(edited);
  expect(stdout).toMatch(/Next: Commit[^]*git add .zombie.yaml[^]*zombiectl run "YOUR TASK"\n$/);
  expect(stderr).not.toContain('uncommitted');
});
