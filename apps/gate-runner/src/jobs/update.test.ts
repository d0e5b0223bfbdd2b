import { baseMovedIn } from '@zombie/checkout';
import { jobs, type BaseCommit, type Workspace } from '@zombie/contracts';
import { expect, onTestFinished, test } from 'vitest';
import {
  cleanEnv,
  folderBlobs,
  makeRepo,
  sh,
  tempFolder,
  uploadBase,
} from '../../../../libs/repo/checkout/src/test-support';
import { JobRunner } from './job-runner';

const run = `run_${'a'.repeat(20)}`;
const { signal } = new AbortController();
const Makefile = 'lint test build:\n\t@true\n';
const lines = (word: string) => Array.from({ length: 20 }, (_, at) => `${word} ${at}\n`).join('');
const commit = (repo: string, script: string) =>
  sh(repo, `${script}\ngit add -A; git commit -qm more; git rev-parse HEAD`);

/** The run's side is the branch `work`. Each job gets a gate-runner that has nothing yet. */
async function updated(repo: string, ours: string, theirs: string) {
  const blobs = folderBlobs();
  const open = () => {
    const runner = new JobRunner({
      root: tempFolder(),
      blobs,
      sandbox: () => Promise.reject(new Error('None.')),
      hostEnv: cleanEnv,
    });
    onTestFinished(() => runner.close());
    return runner.onBranch;
  };
  const rejoin = async (workspace: Workspace, from: BaseCommit) => {
    const since = (workspace.snapshot ?? workspace.base).tree;
    const { snapshot } = (await open().rejoin({ workspace, since, from }, signal)) as Pick<Workspace, 'snapshot'>;
    return { ...workspace, snapshot };
  };
  const base = await uploadBase(repo, blobs);
  commit(repo, `git checkout -qb work; ${ours}`);
  commit(repo, `git checkout -q main; ${theirs}`);
  const [head, from] = [await uploadBase(repo, blobs, 'work'), await uploadBase(repo, blobs)];
  const plan = { setup: null, env: {}, memory_bytes: 1, gates: [] };
  const workspace = await rejoin({ run, base, plan, snapshot: null }, head);
  const source = { kind: 'local' as const, path: repo, base };
  const inspect = { run, source, profile: { env: {} }, flags: { env: {}, gates: [] } };
  const input = { workspace, head, from, follows: true, by_people: [], earlier: [], inspect };
  const { merge, snapshot } = jobs.update.output.options[0].parse(await open().update(input, signal));
  const merged = { ...workspace, base: from, snapshot };
  return {
    merge,
    moved: await baseMovedIn(repo, { commit: head.commit, base: base.commit, ref: 'refs/heads/main' }),
    /** What is found in the merge as it is, or in the tree that `script` makes of main. */
    check: async (script?: string) => {
      if (script) commit(repo, `git checkout -q --detach main; ${script}`);
      const workspace = script ? await rejoin(merged, await uploadBase(repo, blobs)) : merged;
      const found = await open().resolution({ workspace, merges: [{ ...merge, is_unfinished: false }] }, signal);
      return [
        ...found.markers.map((path) => `markers ${path}`),
        ...found.dropped.map(({ side, path }) => `${side} ${path}`),
      ];
    },
  };
}

test('each kind of conflict is named, and holds the work up until both sides are in it', async () => {
  const files = {
    Makefile,
    'ü b': 'x\n',
    gone: lines('g'),
    moved: lines('m'),
    split: lines('s'),
    binary: '\0a',
    'yarn.lock': 'a\nv1\n',
  };
  const { merge, moved, check } = await updated(
    makeRepo(files),
    `echo y >'ü b'; echo fix >>gone; sed -i 's/^m 3$/three/' moved; mv split ours; printf '\\0b' >binary; echo f >place; echo n >new; printf 'b\nv2\n' >yarn.lock`,
    `echo z >'ü b'; rm gone; sed 's/^m 3$/m3/' moved >there; rm moved; mv split theirs; printf '\\0c' >binary; mkdir place; echo >place/x; printf 'a\nv3\n' >yarn.lock`,
  );

  const kinds = {
    binary: 'binary',
    gone: 'modify/delete',
    ours: 'rename/rename',
    'place~this-run': 'file/directory',
    split: 'rename/rename',
    theirs: 'rename/rename',
    there: 'contents',
    'yarn.lock': 'contents',
    'ü b': 'contents',
  };
  expect(Object.fromEntries(merge.conflicts.map(({ path, kind }) => [path, kind]))).toEqual(kinds);
  expect(moved).toMatchObject({ ref: 'main', merges: false, conflicts: Object.keys(kinds) });
  expect(await check()).toEqual([
    ...['markers there', 'markers yarn.lock', 'markers ü b', 'markers place~this-run'],
    ...['base binary', 'base gone', 'base ours', 'run theirs'],
  ]);
  expect(await check('echo other >other')).toEqual(
    ['binary', 'gone', 'ours', 'place~this-run', 'theirs', 'there', 'yarn.lock', 'ü b', 'new'].map(
      (path) => `run ${path}`,
    ),
  );
  const both = `printf 'y\\nz\\n' >'ü b'; echo fix >>there; sed -i 's/^m3$/3/' there; printf '\\0bc' >binary; echo f >place/f; echo n >new; mv theirs both; echo c >>yarn.lock`;
  expect(await check(both)).toEqual([]);
});
