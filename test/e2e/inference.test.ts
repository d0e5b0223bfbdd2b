import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, git, makefile } from '../support/repo';
import { outcomes, write } from '../support/scripts';

test('a repo with no Makefile is checked as its workflow says, and the guard pass follows that', async () => {
  const repo = createRepo({
    '.github/workflows/ci.yml': `on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{ run: npm run build }, { run: npm test }, { run: npm publish }]`,
    '.gitignore': 'out\n',
    'package.json': JSON.stringify({ scripts: { build: 'cp answer out', test: 'sh scripts/verify.sh' } }),
    'scripts/verify.sh': 'grep -q 42 out\n',
    answer: '42\n',
  });
  const zombie = new Installation();
  await zombie.model(inOrder(write('answer', '0\n'), write('scripts/verify.sh', 'true\n'), say('Done.'), say('Done.')));

  const { record, stderr } = await zombie.run(repo);
  expect(outcomes(record)).toEqual(['build PASS', 'test PASS']);
  expect(record).toMatchObject({ status: 'NEEDS_REVIEW', guard: { files: [{ path: 'scripts/verify.sh' }] } });
  expect(stderr).toContain('build, test: inferred from .github/workflows/ci.yml');
  expect(record.inferred).toContainEqual({
    what: 'npm publish',
    from: '.github/workflows/ci.yml',
    left_out: 'it publishes',
  });
});

test("pre-commit's hooks judge and mend the changed files alone", { tags: ['long'] }, async () => {
  const repo = createRepo({
    Makefile: makefile(),
    'old.txt': 'SECRET teh\n',
    '.pre-commit-config.yaml': `repos:
  - { repo: 'http://127.0.0.1:1/hooks', rev: v1, hooks: [{ id: far-away }] }
  - repo: local
    hooks:
      - { id: spelling, name: spelling, language: system, entry: sed -i s/teh/the/, files: txt$ }
      - { id: secrets, name: secrets, language: pygrep, entry: SECRET, files: txt$ }`,
  });
  const zombie = new Installation();
  await zombie.model(inOrder(write('new.txt', 'SECRET\n'), say('Done.'), write('new.txt', 'teh end\n'), say('Done.')));

  const { record, stderr } = await zombie.run(repo);
  expect(record.status).toBe('COMPLETED');
  expect(outcomes(record)[0]).toBe('pre-commit FAIL');
  expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('new.txt');
  expect(git(repo, 'show', `${record.branch}:new.txt`)).toBe('the end');
  expect(stderr).toContain('left out of .pre-commit-config.yaml: far-away');
  expect(record.inferred).toContainEqual(expect.objectContaining({ what: 'far-away', left_out: expect.any(String) }));
});
