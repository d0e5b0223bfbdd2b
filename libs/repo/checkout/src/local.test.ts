import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '@zombie/contracts';
import { describe, expect, test } from 'vitest';
import { baseMovedIn } from './base-moved';
import { writeCommit } from './commit';
import { Git } from './git';
import { findRepo, packBase } from './local';
import { createBranch } from './local-branch';
import { OwedBranches } from './owed-branches';
import { PackTooLarge, readPack, writePack } from './pack-file';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, into, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();

async function storeOf(repo: string, ref = 'HEAD') {
  const blobs = folderBlobs();
  const base = await uploadBase(repo, blobs, ref);
  const store = await GitStore.create({ folder: tempFolder(), base, blobs, hostEnv: cleanEnv }, signal);
  return { store, blobs, git: (args: string) => sh(store.scratch, `git --git-dir=../git ${args}`) };
}

/** Commits 1 to `count`, each of which rewrites one file. */
function repoWithHistory(count: number, bytes = 0) {
  const repo = makeRepo({ a: 'a' });
  const commits = Array.from({ length: count }, (_, index) => {
    const content = `${index}`.padEnd(bytes);
    const from = index === 0 ? 'from refs/heads/main^0\n' : '';
    return `commit refs/heads/main\ncommitter T <t@localhost> ${2e9 + index} +0000\ndata 1\nm\n${from}M 644 inline n\ndata ${content.length}\n${content}\n`;
  });
  sh(repo, 'git fast-import --quiet; git reset -q --hard', commits.join(''));
  return repo;
}

describe('findRepo', () => {
  test('finds the top of a subfolder, a linked worktree and a bare repo', async () => {
    const [repo, other] = [makeRepo({ 'src/a': 'a' }), tempFolder()];
    sh(repo, `git worktree add -q "${other}/linked"; git clone -q --bare . "${other}/bare"`);
    expect(await findRepo(join(repo, 'src'))).toBe(repo);
    expect(await findRepo(join(other, 'linked/src'))).toBe(join(other, 'linked'));
    expect(await findRepo(join(other, 'bare'))).toBe(join(other, 'bare'));
    for (const name of ['linked', 'bare']) {
      expect(await packBase(join(other, name), 'HEAD', join(other, 'pack'), into())).toMatchObject({ uncommitted: [] });
    }
  });

  test('names the fix for a missing folder, no repo and no commit', async () => {
    const folder = tempFolder();
    await expect(findRepo(join(folder, 'gone'))).rejects.toThrow(/does not exist.*--repo/);
    await expect(findRepo(folder)).rejects.toThrow(/not in a git repo.*git init/);
    sh(folder, 'git init -q');
    await expect(findRepo(folder)).rejects.toThrow(/no commit yet/);
    await expect(findRepo(folder)).rejects.toBeInstanceOf(BadInput);
  });
});

describe('packBase', () => {
  test.each(['nope', '--all', 'HEAD^{tree}', '^HEAD', 'HEAD..HEAD', ''])('refuses the ref %j', async (ref) => {
    await expect(packBase(makeRepo({ a: 'a' }), ref, join(tempFolder(), 'pack'), into())).rejects.toThrow(
      /names no commit/,
    );
  });

  test('keeps enough history to describe, and no other branch', async () => {
    const repo = repoWithHistory(200);
    sh(repo, 'git tag -a -m v v1 HEAD~120; git tag v0 HEAD~190');
    const secret = sh(
      repo,
      'git checkout -qb other; echo s >s; git add s; git commit -qm s; git tag t; git rev-parse :s',
    );
    const { git } = await storeOf(repo, 'main');
    expect(git('describe --tags')).toBe(sh(repo, 'git describe --tags main'));
    expect(git('rev-list --count HEAD')).toBe('201');
    expect(git('tag')).toBe('v1');
    expect(() => git(`cat-file -e ${secret}`)).toThrow();
    expect(git('fsck --no-dangling')).toBe('');
  });

  test('keeps 2,000 older commits', async () => {
    const { git } = await storeOf(repoWithHistory(2200));
    expect(git('rev-list --count HEAD')).toBe('2051');
    expect(git('fsck --no-dangling')).toBe('');
  });

  test('cuts a history of large files short', async () => {
    const { git } = await storeOf(repoWithHistory(5, 18 * 2 ** 20));
    expect(git('rev-list --count HEAD')).toBe('4');
    expect(git('fsck --no-dangling')).toBe('');
  });

  test.each([
    ['--depth=3', '3'],
    ['--filter=blob:none', '1'],
  ])('packs a clone made with %s', async (flag, commits) => {
    const [repo, clone] = [repoWithHistory(10), tempFolder()];
    sh(repo, `git config uploadpack.allowFilter true; git clone -q --no-local ${flag} . "${clone}"`);
    const { git } = await storeOf(clone);
    expect(git('rev-list --count HEAD')).toBe(commits);
    expect(git('fsck --no-dangling')).toBe('');
  });
});

describe('pack files', () => {
  test('a pack over the limit is refused and removed', async () => {
    const [git, file] = [new Git({ cwd: makeRepo({ a: 'a' }), env: cleanEnv }), join(tempFolder(), 'pack')];
    const header = { tree: 'a'.repeat(40), previous: null };
    const pack = { kind: 'changes', header, content: { revisions: ['HEAD'] as string[] }, maxBytes: 50 } as const;
    await expect(writePack(git, file, pack)).rejects.toBeInstanceOf(PackTooLarge);
    expect(existsSync(file)).toBe(false);
  });

  test('version 1 stays readable, and a later one asks for an upgrade', async () => {
    const [git, file] = [new Git({ cwd: makeRepo({}), env: cleanEnv }), join(tempFolder(), 'pack')];
    const emptyPack = Buffer.from('5041434b0000000200000000029d08823bd8a8eab510ad6ac75c823cfd3ed31e', 'hex');
    const id = 'a'.repeat(40);
    const headers = {
      base: { commit: id, shallow: [id], tags: [{ name: 'v1', id }] },
      changes: { tree: id, previous: { blob: 'b'.repeat(64), bytes: 1 } },
      delivery: { commit: id, base: id },
    };
    for (const kind of ['base', 'changes', 'delivery'] as const) {
      const line = `${JSON.stringify({ zombie_pack: 1, kind, ...headers[kind] })}\n`;
      writeFileSync(file, Buffer.concat([Buffer.from(line), emptyPack]));
      expect(await readPack(git, file, kind)).toEqual(headers[kind]);
    }
    await expect(readPack(git, file, 'base')).rejects.toThrow(/not a base pack/);
    writeFileSync(file, '{"zombie_pack":3,"kind":"base"}\n');
    await expect(readPack(git, file, 'base')).rejects.toThrow(/Upgrade/);
  });
});

test.each(['sha1', 'sha256'])('a new branch is the only trace in a dirty %s repo', async (format) => {
  const repo = makeRepo({ a: 'a' }, '', `--object-format=${format}`);
  sh(
    repo,
    `echo 1 >a; git stash -q; echo 2 >a; git add a; echo 3 >a; git branch taken
     for hook in reference-transaction post-index-change monitor; do
       printf '#!/bin/sh\\ntouch hook-ran' >.git/hooks/$hook; chmod +x .git/hooks/$hook
     done; git config core.fsmonitor .git/hooks/monitor`,
  );
  const state = () => [
    readFileSync(join(repo, '.git/index')),
    sh(repo, 'ls; cat a .git/HEAD; git rev-parse main taken stash'),
  ];
  const before = state();
  const packFile = join(tempFolder(), 'pack');
  expect(await packBase(repo, 'HEAD', packFile, into())).toMatchObject({
    uncommitted: expect.arrayContaining([expect.any(String)]),
  });

  const { store, blobs } = await storeOf(repo);
  const commit = await writeCommit(store, { tree: store.base.tree, message: 'Work', at: new Date(0) }, signal);
  await blobs.getFile(await store.saveDelivery(commit, signal), packFile);
  await createBranch(repo, { branch: 'zombie/a', commit, packFile });
  await createBranch(repo, { branch: 'zombie/a', commit, packFile });
  await expect(createBranch(repo, { branch: 'taken', commit, packFile })).rejects.toThrow(/already exists/);
  await expect(createBranch(repo, { branch: 'taken/a', commit, packFile })).rejects.toThrow(/could not be created/);
  await expect(createBranch(repo, { branch: 'a b', commit, packFile })).rejects.toThrow(/not a valid branch/);
  const stranger = makeRepo({ b: 'b' }, '', `--object-format=${format}`);
  await expect(createBranch(stranger, { branch: 'z', commit, packFile })).rejects.toThrow(/lacks the run's base/);

  expect(sh(repo, 'git rev-parse zombie/a')).toBe(commit);
  expect(state()).toEqual(before);
});

test("a repo that a server's caller names runs no program to fetch what it lacks", async () => {
  const repo = makeRepo({ a: 'a' });
  sh(repo, 'git config remote.origin.promisor true; git config remote.origin.url .');
  sh(repo, 'git config remote.origin.uploadpack "touch fetched; false"');
  const [commit, fetched] = ['1'.repeat(40), join(repo, 'fetched')];

  await new OwedBranches(tempFolder()).addIfHere({
    run: 'run',
    source: { kind: 'local', path: repo, base: { commit } },
  });
  await baseMovedIn(repo, { commit, base: commit, ref: 'main' });
  await createBranch(repo, { branch: 'main', commit, packFile: '' }).catch(() => undefined);
  expect(existsSync(fetched)).toBe(false);

  sh(repo, `git cat-file -e ${commit} || true`);
  expect(existsSync(fetched), 'plain git does').toBe(true);
});
