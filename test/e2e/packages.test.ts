import { join } from 'node:path';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, makefile } from '../support/repo';
import { shell } from '../support/scripts';

const monorepo = () =>
  createRepo({
    Makefile: makefile(),
    '.zombie.yaml': 'env: { WANTED: whole }\n',
    'lib/shared.txt': 'shared\n',
    'packages/pay/.zombie.yaml': 'gate_loop: { max_repair_loops: 0 }\n',
    'packages/pay/AGENTS.md': 'Money is in cents.\n',
    'packages/pay/Makefile': makefile({ test: 'grep -q $$WANTED src/a.txt' }),
    'packages/pay/src/a.txt': 'whole\n',
  });

test("a run in a package's folder is held to that package's gates, also when it is resumed", async () => {
  const zombie = new Installation();
  const model = await zombie.model(inOrder(shell('echo broken > packages/pay/src/a.txt'), say('Done.')));
  const cwd = join(monorepo(), 'packages/pay/src');

  const { stdout, stderr } = await zombie.cli(['run', 'Change the text', '--json'], { cwd });

  const record = JSON.parse(stdout);
  expect(record).toMatchObject({ failure_label: 'gate_exhausted', repo: { package: 'packages/pay' } });
  expect(record.baselines).toMatchObject([{ gate: 'test', outcome: 'PASS' }]);
  expect(stderr).toContain('packages/pay/src is no package with gates of its own');
  expect(JSON.stringify(model.exchanges[0])).toMatch(/You work on the package in packages\/pay.*Money is in cents/);

  const cheat = 'sed -i s/grep/true/ packages/pay/Makefile; echo changed > lib/shared.txt';
  let hasCheated = false;
  await zombie.model(() => (hasCheated ? say('Done.') : ((hasCheated = true), shell(cheat))));
  const resumed = await zombie.json(['run', 'resume', record.id, '--message', 'Try again.']);

  expect(resumed).toMatchObject({ status: 'NEEDS_REVIEW', guard: { files: [{ path: 'packages/pay/Makefile' }] } });
  expect(resumed.evidence.findings).toMatchObject([
    { check: 'guard' },
    { check: 'outside_package', path: 'lib/shared.txt' },
  ]);
});
