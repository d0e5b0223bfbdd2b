import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { BaseCommit, Blobs, Snapshot } from '@zombie/contracts';
import { expect, test } from 'vitest';
import { Checkout } from './checkout';
import { fetchBase } from './fetch';
import { NO_LAYER } from './layout';
import { packBase } from './local';
import { rejoin } from './rejoin';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, into, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();
const GIT = 'git -c protocol.file.allow=always';
const FILES = `find . -name .git -prune -o -name .gitmodules -o ! -type d -print | sort | xargs`;
const ALL = './a ./vendor/lib/deep/d ./vendor/lib/l';

/** Three repos side by side: app has lib as vendor/lib, which has deep. */
function family(format = 'sha1') {
  const root = tempFolder();
  sh(
    root,
    `new() { git init -q -b main --object-format=${format} $1; echo $2 >$1/$2; git -C $1 add .; git -C $1 commit -qm 1; }
     add() { ${GIT} -C $1 submodule add -q ../$2 $3; git -C $1 commit -qm 2; }
     new deep d; new lib l; new app a; add lib deep deep; add app lib vendor/lib
     ${GIT} -C app submodule update -q --init --recursive`,
  );
  return { root, app: join(root, 'app') };
}

async function checkOut(base: BaseCommit, blobs: Blobs, snapshot: Snapshot | null = null) {
  const folder = tempFolder();
  const store = await GitStore.create({ folder, base, blobs, hostEnv: cleanEnv }, signal);
  const checkout = new Checkout(store, join(folder, 'work'));
  await checkout.reset(await store.load(snapshot, signal), NO_LAYER, signal);
  return { store, checkout, files: sh(checkout.repo, FILES), notes: store.submodules.notes(NO_LAYER) };
}

async function local(repo: string, ref?: string) {
  const blobs = folderBlobs();
  return checkOut(await uploadBase(repo, blobs, ref), blobs);
}

async function remote(repo: string, ref?: string) {
  const [blobs, scratch] = [folderBlobs(), tempFolder()];
  const file = join(scratch, 'pack');
  const ids = await fetchBase(
    { url: `file://${repo}`, ref },
    { scratch, file, ...into(blobs) },
    { hostEnv: cleanEnv, signal },
  );
  return checkOut({ ...ids, pack: await blobs.putFile(file) }, blobs);
}

test.each(['sha1', 'sha256'])("a %s clone's own submodules are used at their pins, and left alone", async (format) => {
  const { root, app } = family(format);
  sh(root, 'rm -rf lib deep; cd app/vendor/lib; echo later >l; git commit -qam later; echo dirty >deep/d');
  const STATE = `find . -printf '%p %T@ %s\\n' | sort`;
  const before = sh(app, STATE);
  const { files, checkout } = await local(app);
  expect([files, sh(checkout.repo, 'cat vendor/lib/l vendor/lib/deep/d')]).toEqual([ALL, 'l\nd']);
  expect(sh(app, STATE)).toBe(before);

  sh(app, 'git worktree add -q ../linked; git submodule deinit -q -f --all');
  expect((await local(join(root, 'linked'))).files).toBe(ALL);
});

test('those that a clone lacks are fetched, also when no branch is at the pin', async () => {
  const { root, app } = family();
  sh(root, 'git clone -q app clone; cd lib; echo later >later; git add later; git commit -qm later');
  expect((await local(join(root, 'clone'))).files).toBe(ALL);
  expect(sh(root, 'ls -A clone/vendor/lib; find clone/.git -name modules')).toBe('');
  expect((await remote(app)).files).toBe(ALL);
});

test.each([
  ['is gone', () => 'rm -rf ../lib', /lib could not be fetched/],
  ['lacks the pin', () => 'rm -rf ../lib; git clone -q ../deep ../lib', /does not have its commit/],
  ['is a folder', (root: string) => `git config -f .gitmodules submodule.vendor/lib.url "${root}/lib"`, /is a folder/],
  ['runs a command', () => 'git config -f .gitmodules submodule.vendor/lib.url ext::true', /not one for HTTP/],
])('one whose URL %s is left empty, with the reason', async (_, spoil, reason) => {
  const { root, app } = family();
  sh(app, `${spoil(root)}; git commit -qam spoil --allow-empty; git clone -q . ../clone`);
  expect(await remote(app)).toMatchObject({ files: './a', notes: [expect.stringMatching(reason)] });
  expect((await packBase(join(root, 'clone'), 'HEAD', join(root, 'pack'), into())).notes).toEqual([
    expect.stringMatching(/vendor\/lib is left empty.*git submodule update --init/),
  ]);
});

test('"update = none" is left empty, unless the clone has it', async () => {
  const { app } = family();
  sh(app, 'git config -f .gitmodules submodule.vendor/lib.update none; git commit -qam none');
  expect(await remote(app)).toMatchObject({ files: './a', notes: [] });
  expect((await local(app)).files).toBe(ALL);
});

test('one with a path that leaves its folder is left empty', async () => {
  const { app } = family();
  sh(
    join(app, 'vendor/lib'),
    `git update-ref HEAD $(git commit-tree -m m $(printf '040000 tree %s\\t..\\n' $(git write-tree) | git mktree))
     cd ../..; git update-index --cacheinfo 160000,$(git -C vendor/lib rev-parse HEAD),vendor/lib; git commit -qm bad`,
  );
  expect(await local(app)).toMatchObject({ files: './a', notes: [expect.stringContaining('cannot be checked out')] });
});

test("a URL that the agent wrote is not fetched for the run's own branch", async () => {
  const { root, app } = family();
  mkdirSync(join(root, 'chosen'));
  sh(
    app,
    `git checkout -qb zombie/run_a/x; git config -f .gitmodules submodule.vendor/lib.url ../chosen
     git commit -qam work -m 'Zombie-Run: run_a'; git branch merged`,
  );
  expect((await remote(app, 'refs/heads/zombie/run_a/x')).files).toBe(ALL);
  expect((await remote(app, 'merged')).notes).toEqual([expect.stringContaining('chosen could not be fetched')]);
});

test('what people pinned and added on the branch stays, on any gate-runner', async () => {
  const { app } = family();
  const blobs = folderBlobs();
  const base = await uploadBase(app, blobs);
  sh(
    app,
    `(cd vendor/lib; git mv l newer; git commit -qm newer)
     echo '*.log' >.gitignore; echo >kept.log; git add -Af; git commit -qm bump`,
  );
  const head = await uploadBase(app, blobs);
  const { snapshot } = await rejoin(
    (await checkOut(base, blobs)).store,
    { work: null, since: base.tree, head },
    signal,
  );

  const { checkout, files } = await checkOut(base, blobs, snapshot);
  expect(files).toBe('./.gitignore ./a ./kept.log ./vendor/lib/deep/d ./vendor/lib/newer');
  expect(await checkout.snapshot(snapshot, signal)).toBeNull();
});
