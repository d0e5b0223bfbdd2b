import { randomBytes } from 'node:crypto';
import { appendFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BaseCommit, Snapshot } from '@zombie/contracts';
import { describe, expect, test } from 'vitest';
import { Checkout } from './checkout';
import { writeCommit } from './commit';
import { fetchBase } from './fetch';
import { NO_LAYER } from './layout';
import { createBranch } from './local-branch';
import { PackCache } from './pack-cache';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, into, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();
const [LARGE, LITTLE] = [300_000, 10_000];
const noise = (bytes = LARGE) =>
  randomBytes(bytes)
    .toString('hex')
    .replace(/.{100}/g, '$&\n');
const commit = (name: string) => `echo ${name} >>large; echo ${name} >${name}; git add -A; git commit -qm ${name};`;
const largeRepo = () => {
  const repo = makeRepo({ large: noise() });
  sh(repo, `${commit('one')} ${commit('two')} git tag -a -m v v1`);
  return repo;
};

/** A blob store, and a gate-runner's cache of packs. */
function installation(maxBytes?: number) {
  const [folder, cached] = [tempFolder(), tempFolder()];
  const [blobs, packs] = [folderBlobs(folder), new PackCache(cached, maxBytes)];
  const catalog = new PackCache(tempFolder()).catalogOf('repo', into(blobs).has);
  const size = () => readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  const fetched: string[] = [];
  const getFile: typeof blobs.getFile = (ref, path) => (fetched.push(ref.blob), blobs.getFile(ref, path));
  const open = (base: BaseCommit) =>
    GitStore.create({ folder: tempFolder(), base, blobs: { ...blobs, getFile }, hostEnv: cleanEnv, packs }, signal);
  /** Checks that a sandbox would have the base's whole history, and no other object. */
  const measured = async (making: () => Promise<BaseCommit>, origin?: string) => {
    const before = size();
    const base = await making();
    const store = await open(base);
    const git = (args: string) => sh(store.scratch, `git --git-dir=../git ${args}`);
    const unreachable = git('fsck --unreachable').match(/[0-9a-f]{40}/g) ?? [];
    // What a clone with no history stood on is its history all the same.
    const history = origin ? sh(origin, `git rev-list --objects ${base.commit}`) : '';
    expect(unreachable.filter((id) => !history.includes(id))).toEqual([]);
    return { base, store, git, added: size() - before, commits: Number(git('rev-list --count HEAD')) };
  };
  const run = (repo: string, origin?: string) => measured(() => uploadBase(repo, blobs, 'HEAD', catalog), origin);
  const runUrl = (repo: string, ref?: string, scratch = tempFolder()) =>
    measured(async () => {
      const paths = { scratch, file: join(scratch, 'pack'), cache: packs, ...into(blobs) };
      const ids = await fetchBase({ url: `file://${repo}`, ref }, paths, { hostEnv: cleanEnv, signal });
      return { ...ids, pack: await blobs.putFile(paths.file) };
    });
  return { folder, cached, blobs, catalog, size, fetched, open, run, runUrl };
}

describe.each(['run', 'runUrl'] as const)('%s', (how) => {
  test('a new commit, an amended one and another branch store only what is new, and show nothing else', async () => {
    const [repo, run] = [largeRepo(), installation()[how]];
    expect((await run(repo)).added).toBeGreaterThan(LARGE);
    expect((await run(repo)).added).toBe(0);
    for (const [script, commits] of [
      [commit('secret'), 4],
      ['git rm -q secret; git commit -q --amend -m amended', 4],
      [`git checkout -qb side HEAD~3; ${commit('side')}`, 2],
      ['git merge -q -X ours main', 6],
    ] as const) {
      sh(repo, script);
      const { added, git, ...rest } = await run(repo);
      expect([added < LITTLE, rest.commits]).toEqual([true, commits]);
      expect(git('describe --always')).toBe(sh(repo, 'git describe --always'));
    }
  });

  test('a lost pack is stored again', async () => {
    const [repo, zr] = [largeRepo(), installation()];
    await zr[how](repo);
    for (const name of readdirSync(zr.folder))
      if (statSync(join(zr.folder, name)).size > LARGE) rmSync(join(zr.folder, name));
    sh(repo, commit('three'));
    expect((await zr[how](repo)).added).toBeGreaterThan(LARGE);
    sh(repo, commit('four'));
    expect((await zr[how](repo)).added).toBeLessThan(LITTLE);
  });

  test('a damaged cache is filled again', async () => {
    const [repo, zr] = [largeRepo(), installation()];
    await zr[how](repo);
    sh(zr.cached, 'chmod u+w */*.pack; truncate -s -9 */*.pack');
    sh(repo, commit('three'));
    expect((await zr[how](repo)).commits).toBe(4);
  });
});

test('a URL is asked only for what is new, and is always asked', async () => {
  const [repo, zr, scratch] = [makeRepo({ a: 'a' }), installation(), tempFolder()];
  const commits = Array.from(
    { length: 300 },
    (_, at) => `commit refs/heads/long\ncommitter T <t@localhost> ${1e9 + at} +0000\ndata 0\n`,
  );
  sh(repo, 'git fast-import --quiet; git checkout -q long; git tag -a -m v v1 HEAD~200', commits.join('\n'));
  await zr.runUrl(repo);
  sh(repo, 'git commit -q --allow-empty -m next');
  const { base, git } = await zr.runUrl(repo, 'long', scratch);
  expect(git('describe')).toMatch(/^v1-201-/);
  // The commit and the tag. What came from the cache has more links.
  expect(sh(scratch, 'find sha1/objects -type f -links 1').split('\n')).toHaveLength(2);
  rmSync(join(repo, '.git'), { recursive: true });
  await expect(zr.runUrl(repo, base.commit)).rejects.toThrow(/could not be fetched/);
});

test('a fresh clone builds on the same packs, and the gate-runner reads only the new ones', async () => {
  const [repo, clone, zr] = [largeRepo(), tempFolder(), installation()];
  await zr.run(repo);
  sh(repo, `${commit('three')} git clone -q --no-local . "${clone}"`);
  zr.fetched.length = 0;
  expect((await zr.run(clone)).added).toBeLessThan(LITTLE);
  expect(zr.fetched).toHaveLength(2);
});

test.each(['--depth=1', '--filter=blob:none'])(
  'fresh clones made with %s build on their ancestors only',
  async (flag) => {
    const [repo, zr] = [largeRepo(), installation()];
    const isLittle = async (script: string) => {
      const clone = tempFolder();
      sh(repo, `${script}; git config uploadpack.allowFilter true; git clone -q --no-local ${flag} . "${clone}"`);
      return (await zr.run(clone, repo)).added < LITTLE;
    };
    expect(await isLittle('true')).toBe(false);
    expect(await isLittle('echo secret >one; git commit -qam secret')).toBe(true);
    expect(await isLittle('echo amended >one; git commit -qa --amend -m amended')).toBe(true);
    expect(await isLittle('echo next >two; git commit -qam next')).toBe(true);
    rmSync(join(zr.folder, (await zr.catalog.list())[0]!.objects!.blob));
    expect(await isLittle('echo last >two; git commit -qam last')).toBe(false);
  },
);

test('a clone that was deepened shows its history, and a merge from behind a shallow end is whole', async () => {
  const [repo, clone, zr] = [largeRepo(), tempFolder(), installation()];
  sh(repo, `git clone -q --no-local --depth=2 . "${clone}"`);
  expect((await zr.run(clone)).commits).toBe(2);
  const [stored] = await zr.catalog.list();
  sh(clone, `git fetch -q --unshallow; git checkout -qb side HEAD~2; ${commit('side')} git merge -q -X ours main`);
  expect((await zr.run(clone)).commits).toBe(5);

  // As if the packs had ended there for their size.
  const other = installation();
  await other.blobs.put(await zr.blobs.get(stored!.pack));
  await other.catalog.keep([{ ...stored!, cut: [] }]);
  expect((await other.run(clone)).commits).toBe(5);
});

test('the cache keeps to its size, and a store outlives what was taken from it', async () => {
  const zr = installation(3 * LARGE);
  const { git } = await zr.run(largeRepo());
  for (let count = 0; count < 3; count++) await zr.run(makeRepo({ large: noise() }));
  expect(Number(sh(zr.cached, `cat */*.pack | wc -c`))).toSatisfy(
    (bytes: number) => bytes > LARGE && bytes < 3 * LARGE,
  );
  expect(git('fsck --unreachable')).toBe('');
});

test('a later head stores only what is new, and reaches a clone that lacks it', async () => {
  const [repo, clone, zr] = [largeRepo(), tempFolder(), installation()];
  const { store } = await zr.run(repo);
  sh(repo, `git clone -q --no-local . "${clone}"; ${commit('three')}`);
  const { base: head, added } = await zr.run(repo);
  expect(added).toBeLessThan(LITTLE);
  await store.loadHead(head, signal);
  const id = await writeCommit(
    store,
    { tree: head.tree, parents: [head.commit], message: 'Work', at: new Date(0) },
    signal,
  );
  const [packFile, headFile] = [join(tempFolder(), 'pack'), join(tempFolder(), 'head')];
  await zr.blobs.getFile(await store.saveDelivery(id, signal, head), packFile);
  await zr.blobs.getFile(head.pack, headFile);
  await createBranch(clone, {
    branch: 'zombie/a',
    commit: id,
    packFile,
    headFile,
    download: zr.blobs.getFile.bind(zr.blobs),
  });
  expect(sh(clone, 'git fsck --no-dangling; git show zombie/a:three')).toBe('three');
});

test('a large file that comes, goes and grows is stored once, and each snapshot can be rebuilt', async () => {
  const zr = installation();
  const { base, store } = await zr.run(makeRepo({ a: 'a' }));
  const checkout = new Checkout(store, join(tempFolder(), 'work'));
  await checkout.reset(base.tree, NO_LAYER, signal);
  const [file, text, before] = [join(checkout.repo, 'data'), noise(), zr.size()];
  const remove = () => rmSync(file);
  const snapshots: Snapshot[] = [];
  for (const step of [
    () => writeFileSync(file, text),
    remove,
    () => writeFileSync(`${file}.moved`, text),
    () => (rmSync(`${file}.moved`), writeFileSync(file, text)),
    () => appendFileSync(file, 'more'),
    remove,
    () => writeFileSync(file, `start${text}`),
  ]) {
    step();
    snapshots.push((await checkout.snapshot(snapshots.at(-1) ?? null, signal))!);
  }
  expect(zr.size() - before).toBeLessThan(snapshots[0]!.changes.bytes + LITTLE);
  for (const snapshot of snapshots) {
    const other = await zr.open(base);
    sh(other.scratch, `git --git-dir=../git archive ${await other.load(snapshot, signal)} >/dev/null`);
  }
  // A snapshot on another line cannot count on these.
  await checkout.reset(base.tree, NO_LAYER, signal);
  writeFileSync(file, text);
  expect((await checkout.snapshot(null, signal))!.changes.bytes).toBeGreaterThan(LARGE);
});
