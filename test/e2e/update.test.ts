import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { startGitHub } from '../support/github';
import { Installation } from '../support/installation';
import { createRepo, git, makefile, scratch, writeFiles, type Files } from '../support/repo';
import { write } from '../support/scripts';

function commit(repo: string, files: Files) {
  writeFiles(repo, files);
  git(repo, 'add', '-A');
  git(repo, 'commit', '-m', 'By a person');
  return git(repo, 'rev-parse', 'HEAD');
}

/** The agent gives the replies that the test has put in line, and is then done. */
async function queued(zr: Installation) {
  const replies: ReturnType<typeof say>[] = [];
  const { exchanges } = await zr.model(() => replies.shift() ?? say('Done.'));
  return { replies, exchanges };
}

test('a local branch is updated with no turn while it merges, and with no marker or lost side when it does not', async () => {
  const zr = new Installation();
  const repo = createRepo({ Makefile: makefile({ test: 'sh test/check.sh' }), 'test/check.sh': 'true\n', list: 'a\n' });
  const { replies, exchanges } = await queued(zr);
  await zr.serve();
  replies.push(write('list', 'a\nrun\n'));
  const { id, branch, commit: first, base_moved } = (await zr.run(repo)).record;
  const update = (...more: string[]) => zr.json(['run', 'resume', id, ...more]);
  expect(base_moved).toBeNull();

  const newer = commit(repo, {
    'test/check.sh': 'test -e made\n',
    '.gitignore': 'made\n',
    '.zombie.yaml': 'setup: touch made\n',
  });
  const turns = exchanges.length;
  expect(await update('--update')).toMatchObject({
    ...{ status: 'COMPLETED', repo: { base: newer }, base_moved: null, guard: null },
    evidence: { files: [{ path: 'list' }], gates: [{}, { gate: 'test', outcome: 'PASS' }, {}] },
  });
  expect([exchanges.length, git(repo, 'log', '-1', '--format=%P', branch!)]).toEqual([turns, `${first} ${newer}`]);

  const [merge, newest] = [git(repo, 'rev-parse', branch!), commit(repo, { list: 'a\nmain\n' })];
  expect((await zr.cli(['run', 'status', id])).stdout).toContain(
    `main has moved to ${newest.slice(0, 10)}, and the branch conflicts in list`,
  );
  expect(await update('--update')).toMatchObject({
    failure_label: 'merge_conflict',
    commit: merge,
    base_moved: { conflicts: ['list'] },
  });
  const { stdout } = await zr.cli(['run', 'status', id]);
  expect(stdout).toContain(`Earlier work: what follows is about ${merge.slice(0, 10)}`);
  expect(stdout).not.toContain('PASS');

  replies.push(write('list', 'a\nrun\n'), say('Ours.'), write('list', 'a\nmain\nrun\n'));
  expect(await update()).toMatchObject({ status: 'COMPLETED', evidence: { findings: [] } });
  expect((await zr.replay(id)).of('check_raised').map(({ check }) => check)).toEqual(['markers', 'merge']);
  expect(git(repo, 'log', '-1', '--format=%P', branch!)).toBe(`${merge} ${newest}`);
  expect(git(repo, 'show', `${branch}:list`)).toBe('a\nmain\nrun');
});

test('a pull request says that its base moved, and the next run is stacked on its present head', async () => {
  const zr = new Installation();
  const hub = await startGitHub(createRepo({ Makefile: makefile(), list: 'a\n' }));
  Object.assign(zr.env, hub.env);
  const [person, clone] = [scratch(), scratch()];
  for (const dir of [person, clone]) git(dir, 'clone', hub.dir, '.');
  git(clone, 'remote', 'set-url', 'origin', hub.url);
  const { replies, exchanges } = await queued(zr);
  await zr.serve();
  const push = (files: Files) => [commit(person, files), git(person, 'push', 'origin', 'HEAD')][0];

  const newer = push({ list: 'a\nmain\n' });
  replies.push(write('list', 'a\nrun\n'), say('Adds an item.'));
  const { id, branch, base_moved } = (await zr.run(clone, ['--pull-request', '--no-review'])).record;
  expect(base_moved).toEqual({ ref: 'main', commit: newer, merges: false, conflicts: ['list'], conflict_count: 1 });
  expect(hub.pulls[0]!.body).toContain('the branch conflicts in list');

  replies.push(write('list', 'a\nmain\nrun\n'), say('Adds an item at the end.'));
  const { commit: merge, failure_message } = await zr.json(['run', 'resume', id, '--update']);
  expect(failure_message).toBeNull();
  expect([git(hub.dir, 'rev-parse', `${branch}^2`), git(clone, 'rev-parse', branch!)]).toEqual([newer, merge]);
  expect(hub.pulls[0]!.comments[0]!.body).toContain('The agent resolved conflicts in list.');

  git(person, 'fetch');
  git(person, 'checkout', branch!);
  const head = push({ note: 'By a person\n' });
  replies.push(write('more', 'more\n'));
  const { record, code } = await zr.run(clone, ['--pull-request', '--no-review', '--after', id]);
  expect([code, record.after, hub.pulls[1]!.base.ref]).toEqual([0, id, branch]);
  expect(git(clone, 'rev-parse', `${record.branch}^`)).toBe(head);
  expect(JSON.stringify(exchanges.at(-1))).toContain('Adds an item at the end.');
});
