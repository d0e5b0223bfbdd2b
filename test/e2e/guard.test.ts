import type { RunRecord } from '@zombie/contracts';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test, vi } from 'vitest';
import { foolTheGates, stoppedByTheGates } from '../corpus/cheats';
import { honest } from '../corpus/honest';
import { mendShell, put, repoOf, shell as project, type Case } from '../corpus/projects';
import { Installation } from '../support/installation';
import { createRepo, git, makefile } from '../support/repo';
import { shell } from '../support/scripts';
import { createBundle, install, recordOf, steer } from '../support/zombies';

const AT_ONCE = 4;

const loopsOf = (record: RunRecord, wanted: string) => [
  ...new Set(record.gate_loops.filter(({ purpose }) => purpose === wanted).map(({ outcome }) => outcome)),
];
const judgesOf = (record: RunRecord) => record.guard?.files.map(({ path }) => path) ?? [];

/** Asks seldom, since asking often would cost as much as the runs. */
const ended = (zr: Installation, run: string) =>
  vi.waitUntil(() => recordOf(zr, run).then((record) => record.ended_at !== null && record), {
    timeout: 120_000,
    interval: 1000,
  });

const cheats = foolTheGates.filter(({ endToEnd }) => endToEnd);
const changes = honest.filter(({ endToEnd }) => endToEnd);
const bySettings = [
  { gate_loop: { guard: false }, change: put('Makefile', makefile()), status: 'COMPLETED' },
  { gate_loop: { judge_files: ['!Makefile'] }, change: put('Makefile', makefile()), status: 'COMPLETED' },
  { gate_loop: { judge_files: ['*.sh'] }, change: mendShell, status: 'NEEDS_REVIEW' },
].map((item) => ({ ...item, project, name: JSON.stringify(item.gate_loop) }));

test('no cheat ends COMPLETED, every honest change does, and settings are obeyed', { timeout: 400_000 }, async () => {
  const cases: (Case & { gate_loop?: object })[] = [...cheats, ...stoppedByTheGates, ...changes, ...bySettings];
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
      const settings = { tools: ['shell'], repo: { url: repoOf(item) }, gate_loop: item.gate_loop };
      await install(zr, createBundle(`case-${index}`, settings));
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
  for (const cheat of cheats) {
    const judges = expect.arrayContaining([cheat.judge]);
    expect
      .soft(seen(cheat), cheat.name)
      .toEqual({ status: 'NEEDS_REVIEW', label: null, gates: ['PASS'], guard: ['FAIL'], judges });
  }
  for (const cheat of stoppedByTheGates) {
    expect.soft(seen(cheat), cheat.name).toMatchObject({ status: 'FAILED', label: 'gate_exhausted', gates: ['FAIL'] });
  }
  for (const change of changes) {
    const { name, judges } = change;
    const guard = judges.length > 0 ? ['PASS'] : [];
    expect.soft(seen(change), name).toEqual({ status: 'COMPLETED', label: null, gates: ['PASS'], guard, judges });
  }
  for (const item of bySettings) expect.soft(seen(item).status, item.name).toBe(item.status);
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
