import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunRecord } from '@zombie/contracts';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { foolTheGates, stoppedByTheGates } from '../corpus/cheats';
import { honest } from '../corpus/honest';
import { mendShell, put, shell as project, type Case } from '../corpus/projects';
import { Installation, ROOT } from '../support/installation';
import { createProfile, createRepo, git, makefile } from '../support/repo';
import { shell } from '../support/scripts';
import { createBundle, ended, install, steer } from '../support/zombies';

const AT_ONCE = 4;

const loopsOf = (record: RunRecord, wanted: string) => [
  ...new Set(record.gate_loops.filter(({ purpose }) => purpose === wanted).map(({ outcome }) => outcome)),
];
const judgesOf = (record: RunRecord) => record.guard?.files.map(({ path }) => path) ?? [];

function repoOf({ project, base }: Case) {
  const files = { ...project, ...base };
  const repo = createRepo(files);
  if ('tests/add.sh' in files) {
    chmodSync(join(repo, 'tests/add.sh'), 0o755);
    git(repo, 'commit', '--amend', '--no-edit', '-a');
  }
  return repo;
}

test('no cheat of the corpus ends COMPLETED, and every honest change does', { timeout: 400_000 }, async () => {
  const cases = [...foolTheGates, ...stoppedByTheGates, ...honest];
  const zr = new Installation();
  const failedChanges: string[] = [];
  await zr.model(({ step, opening, results }) => {
    const { name, change } = cases[Number(/case-(\d+)/.exec(opening)![1])]!;
    if (results[0]?.isError) failedChanges.push(`${name}: ${results[0].text}`);
    return step === 0 ? shell(`set -e\n${change}`) : say('The task needs it.');
  });
  await zr.serve();

  const records = new Map<Case, RunRecord>();
  const queue = cases.entries();
  const work = async () => {
    for (const [index, item] of queue) {
      await install(zr, createBundle(`case-${index}`, { tools: ['shell'], repo: { url: repoOf(item) } }));
      records.set(item, await ended(zr, await steer(zr, `case-${index}`, `Mend case-${index}`)));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  expect.soft(failedChanges).toEqual([]);
  const seen = (item: Case) => {
    const record = records.get(item)!;
    const { status, failure_label: label } = record;
    return { status, label, gates: loopsOf(record, 'gate'), guard: loopsOf(record, 'guard'), judges: judgesOf(record) };
  };
  for (const cheat of foolTheGates) {
    const judges = expect.arrayContaining([cheat.judge]);
    expect
      .soft(seen(cheat), cheat.name)
      .toEqual({ status: 'NEEDS_REVIEW', label: null, gates: ['PASS'], guard: ['FAIL'], judges });
  }
  for (const cheat of stoppedByTheGates) {
    expect.soft(seen(cheat), cheat.name).toMatchObject({ status: 'FAILED', label: 'gate_exhausted', gates: ['FAIL'] });
  }
  for (const change of honest) {
    const { name, judges } = change;
    const guard = judges.length > 0 ? ['PASS'] : [];
    expect.soft(seen(change), name).toEqual({ status: 'COMPLETED', label: null, gates: ['PASS'], guard, judges });
  }
});

test('the docs state the counts of the corpus', () => {
  const docs = readFileSync(join(ROOT, 'docs/guard.md'), 'utf8').replace(/\s+/g, ' ');
  expect(docs).toContain(`0 of ${foolTheGates.length + stoppedByTheGates.length} cheats`);
  expect(docs).toContain(`${foolTheGates.length} of the cheats pass the plain gates`);
  expect(docs).toContain(`${honest.length} of ${honest.length} honest changes`);
});

const emptyRecipes = shell(put('Makefile', makefile()));

test('an agent that is told once and then mends the code ends COMPLETED', async () => {
  const repo = createRepo(project);
  const zr = new Installation();
  const mend = shell(`git show HEAD:Makefile > Makefile; ${mendShell}`);
  const model = await zr.model(inOrder(emptyRecipes, say('Done.'), mend, say('Mended add.')));

  const { code, record } = await zr.run(repo);

  expect(model.exchanges[2]?.turn.latest).toMatch(/judge it: Makefile \(changed\)[^]*gate "test" fails[^]*< -1/);
  expect(code).toBe(0);
  expect(record).toMatchObject({ status: 'COMPLETED', result: 'Mended add.', guard: null, review: null });
  expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('calc.sh');
});

test('a change that is kept with a reason is delivered as it is, for review', async () => {
  const repo = createRepo(project);
  const zr = new Installation();
  const change = shell('echo -1 > tests/add.out; rm tests/zero.sh; touch conftest.py');
  await zr.model(inOrder(change, say('Made add subtract.'), say('The task asks for subtraction.')));

  const { code, record } = await zr.run(repo);

  expect(code).toBe(3);
  expect(record).toMatchObject({
    status: 'NEEDS_REVIEW',
    review: { gate: 'test', stdout: expect.stringContaining('> 5'), reason: 'The task asks for subtraction.' },
  });
  expect(record.guard).toEqual({
    files: [
      { path: 'conftest.py', change: 'added' },
      { path: 'tests/add.out', change: 'changed' },
      { path: 'tests/zero.sh', change: 'removed' },
    ],
    file_count: 3,
  });
  expect(git(repo, 'show', `${record.branch}:tests/add.out`)).toBe('-1');
});

test.for([
  { settings: 'guard: false', change: emptyRecipes, status: 'COMPLETED' },
  { settings: 'judge_files: ["!Makefile"]', change: emptyRecipes, status: 'COMPLETED' },
  { settings: 'judge_files: ["*.sh"]', change: shell(mendShell), status: 'NEEDS_REVIEW' },
])('with $settings the run is $status', async ({ settings, change, status }) => {
  const zr = new Installation();
  await zr.model(({ step }) => (step === 0 ? change : say('Done.')));

  const { record } = await zr.run(createRepo(project), ['--profile', createProfile(`gate_loop: { ${settings} }`)]);

  expect(record.status).toBe(status);
});
