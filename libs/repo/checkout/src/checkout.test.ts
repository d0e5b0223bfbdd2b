import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Checkout } from './checkout';
import { NO_LAYER } from './layout';
import { patchFromBase } from './patch';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();
const LISTING = `find . -name .git -prune -o -type l -printf '%p -> %l\\n' -o -type f -printf '%p %m ' -exec sh -c 'cksum <"$0"' {} ';' | sort`;

async function open(repo: string) {
  const blobs = folderBlobs();
  const base = await uploadBase(repo, blobs);
  const rebuild = async (at: Snapshot | null) => {
    const folder = tempFolder();
    const store = await GitStore.create({ folder, base, blobs, hostEnv: cleanEnv }, signal);
    const checkout = new Checkout(store, join(folder, 'work'));
    await checkout.reset(await store.load(at, signal), NO_LAYER, signal);
    return { store, checkout };
  };
  const { store, checkout } = await rebuild(null);
  let last: Snapshot | null = null;
  const edit = async (script: string) => {
    sh(checkout.repo, script);
    const snapshot = await checkout.snapshot(last, signal);
    last = snapshot ?? last;
    return snapshot;
  };
  return { base, store, checkout, edit, rebuild: async () => (await rebuild(last)).checkout.repo };
}

test('modes, links, deletions, swaps and odd names survive a rebuild and a patch', async () => {
  const repo = makeRepo({
    a: 'a\n',
    gone: 'g',
    swap: 's',
    'dir/x': 'x',
    'lib/y': 'y',
    latin: Buffer.from('caf\xe9\n', 'latin1'),
  });
  const { store, checkout, edit, rebuild } = await open(repo);
  await edit('chmod +x a; rm gone swap; mkdir swap; echo z >swap/z; rm -r dir; echo d >dir');
  await edit(`rm -r lib; ln -s swap lib; ln -s /nowhere dangling; printf '\\351\\n' >>latin; printf '\\0\\1' >binary`);
  const snapshot = await edit(
    `for name in '-rf' ':(top)x' '*' 'a b ' '"q\\' "$(printf 'new\\nline')" "$(printf '\\377')" é; do echo n >"./$name"; done`,
  );
  expect(snapshot).toMatchObject({ file_count: 19, files: expect.arrayContaining(['é', 'gone', 'lib', 'lib/y']) });
  expect(sh(await rebuild(), LISTING)).toBe(sh(checkout.repo, LISTING));

  const patch = (await patchFromBase(store, snapshot!.tree, signal)).toString();
  expect(patch).toContain('+z\n');
  expect(sh(repo, 'git apply --index; git write-tree', patch)).toBe(snapshot!.tree);
});

test('any series of edits gives the tree that git itself would', async () => {
  const path = fc.constantFrom('a', 'b', 'a/a', 'a/b', 'b/a/a');
  const step = fc.tuple(
    path,
    fc.constantFrom('echo 1 >$p', 'echo 2 >$p', 'echo 1 >$p; chmod +x $p', 'ln -s x $p', ':'),
  );
  const { base, checkout, edit } = await open(makeRepo({ 'a/a': '1\n', b: '2\n' }));
  const oracle = makeRepo({});
  let tree = base.tree;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 3 }), async (steps) => {
      const clear =
        'for d in ${p%%/*} $(dirname $p); do [ -d $d ] || rm -f $d; done; mkdir -p $(dirname $p); rm -rf $p';
      tree = (await edit(steps.map(([p, act]) => `p=${p}; ${clear}; ${act}`).join('\n')))?.tree ?? tree;
      expect(sh(checkout.repo, `export GIT_DIR="${oracle}/.git"; git add -A; git write-tree`)).toBe(tree);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('recording one written file gives what a walk would', async () => {
  const repo = makeRepo(
    { '.gitignore': '*.log\nout\n', 'd/a': 'a', 'out/kept': 'k', 'old.log': 'o' },
    `ln -s d link; ln -s d/a alias; git add -A; git update-index --add --cacheinfo 160000,${'1'.repeat(40)},d/sub`,
  );
  const { checkout } = await open(repo);
  const paths = 'a d/a d/e/f x.log old.log out/kept out/new link/b alias d/sub/x d/.gitignore m.pyc'.split(' ');
  let last: Snapshot | null = null;
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...paths), fc.constantFrom('e', 'b', '\\177ELF'), async (path, text) => {
      sh(checkout.repo, `mkdir -p $(dirname ${path}); printf '${text}' >${path}`);
      last = (await checkout.snapshot(last, signal, { written: path })) ?? last;
      const leftOut = checkout.leftOutFiles.sort();
      expect(await checkout.snapshot(last, signal)).toBeNull();
      expect(checkout.leftOutFiles.sort()).toEqual(leftOut);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(['sha1', 'sha256'])("git takes a %s checkout's index for its own", async (format) => {
  const names = { a: '', 'a.b': '1', 'a-/b': '2', é: '3', ['n'.repeat(200)]: '4' };
  const repo = makeRepo(names, 'ln -s a link; chmod +x a.b; git add -A', `--object-format=${format}`);
  const { base, store, checkout } = await open(repo);
  await checkout.present(base, signal);
  const git = (args: string) => sh(checkout.repo, `git --git-dir="${store.gitDir}" ${args}`);
  expect(git('ls-files --stage')).toBe(sh(repo, 'git ls-files --stage'));
  expect(git('fsck --no-dangling') + git('diff-index HEAD')).toBe('');
  sh(checkout.repo, 'echo -n 2 >a.b');
  expect(git('diff-index --name-only HEAD')).toBe('a.b');
});

test('a large clone is packed as it is stored, and gives the same bytes each time', async () => {
  const repo = makeRepo(Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [n, `${n}`.padEnd(500)])));
  sh(repo, 'git repack -adq');
  const [first, second] = [await open(repo), await open(repo)];
  expect(first.base).toEqual(second.base);
  expect(sh(first.checkout.repo, 'cat * | cksum')).toBe(sh(repo, 'cat * | cksum'));
});

test('attributes other than those of line endings and LFS change no byte', async () => {
  const attributes = '* ident export-ignore working-tree-encoding=UTF-16\n';
  const repo = makeRepo(
    { lf: '$Id$\n', crlf: 'a\r\n' },
    `printf '${attributes}' >.git/a; git update-index --add --cacheinfo 100644,$(git hash-object -w .git/a),.gitattributes`,
  );
  const { checkout, edit, rebuild } = await open(repo);
  expect(sh(checkout.repo, 'cat lf crlf; echo .')).toBe('$Id$\na\r\n.');
  expect(await edit('touch lf crlf')).toBeNull();
  await edit(`printf 'a\\r\\nb\\n' >mixed`);
  expect(sh(await rebuild(), 'cat mixed')).toBe('a\r\nb');
});

test('ignored files stay out unless the base tracks them', async () => {
  const { edit } = await open(makeRepo({ '.gitignore': '*.log\nout/\n!keep.log\n', 'out/kept': 'k', 'old.log': 'o' }));
  expect(await edit('echo >a.log; echo >out/new; mkdir -p d/out empty; echo >d/out/x')).toBeNull();
  expect((await edit('echo >out/kept; echo >old.log; echo >keep.log; echo >d/late'))?.files).toEqual([
    'd/late',
    'keep.log',
    'old.log',
    'out/kept',
  ]);
  expect((await edit('echo late >d/.gitignore'))?.files).toEqual(['d/.gitignore', 'keep.log', 'old.log', 'out/kept']);
});

test('new compiled files stay out unless a "!" pattern wants them', async () => {
  const { checkout, edit } = await open(makeRepo({ tracked: 't', '.gitignore': '*.log\n\\!*\n' }));
  const build = `mkdir d; cp /bin/true d/program; printf '!<arch>\\n' >lib.a; printf '\\312\\376\\272\\276' >A.class; echo >m.pyc`;
  expect(await edit(`${build}; cp /bin/true a.log; echo >'!ignored'`)).toMatchObject({
    files: [],
    left_out: ['A.class', 'd/program', 'lib.a'],
  });
  expect(checkout.leftOutFiles.sort()).toEqual(['A.class', 'd/program', 'lib.a', 'm.pyc']);
  const others = `cp /bin/true tracked; printf '\\211PNG\\0' >image; : >empty; ln -s d/program link`;
  expect((await edit(`${others}; echo '!program' >d/.gitignore`))?.files).toEqual(
    'd/.gitignore d/program empty image link tracked'.split(' '),
  );
});

test('an edit that keeps the size and the time is seen', async () => {
  const { edit } = await open(makeRepo({ a: '1\n' }));
  expect((await edit('cp -p a ../a; echo 2 >a; touch -r ../a a'))?.files).toEqual(['a']);
});

test('nested repos, FIFOs and links to outside neither run, block nor leak', async () => {
  const outside = tempFolder();
  sh(outside, 'echo secret >x; echo "*" >rules');
  const { base, checkout, edit } = await open(makeRepo({ 'dir/x': 'x', piped: 'p' }));
  await edit(
    `git init -q nested; cd nested; echo 1 >f; git add f; git commit -qm f; echo '* filter=f' >.gitattributes
     git config filter.f.clean 'touch "${outside}/ran"'; git config core.fsmonitor 'touch "${outside}/ran"'; cd ..
     rm -r dir piped; ln -s "${outside}" dir; mkfifo piped .gitignore .gitattributes
     mkdir -p odd/.git; mkfifo odd/.git/HEAD; ln -s "${outside}/rules" odd/.gitignore; echo >odd/f; echo 'gitdir: x' >.git`,
  );
  expect((await edit('echo 2 >nested/f'))?.files.join(' ')).toBe(
    'dir dir/x nested/.gitattributes nested/f odd/.gitignore odd/f piped',
  );
  await checkout.reset(base.tree, NO_LAYER, signal);
  expect(sh(checkout.repo, 'find . | sort | xargs; cat dir/x')).toBe('. ./dir ./dir/x ./piped\nx');
  expect([readdirSync(outside), sh(outside, 'cat x')]).toEqual([['rules', 'x'], 'secret']);
});

test('a submodule entry stays as it is', async () => {
  const { store, edit, rebuild } = await open(
    makeRepo({ a: 'a' }, `git update-index --add --cacheinfo 160000,${'1'.repeat(40)},lib/sub`),
  );
  expect(await edit('echo >lib/sub/x')).toMatchObject({ files: [], unrecorded: [{ path: 'lib/sub/x' }] });
  const snapshot = await edit('rm -r lib; echo >a');
  expect((await store.entries(snapshot!.tree, signal)).get('lib/sub')).toEqual({ mode: '160000', id: '1'.repeat(40) });
  expect(existsSync(join(await rebuild(), 'lib/sub'))).toBe(true);
  expect((await edit('echo >lib'))?.files).toEqual(['a', 'lib', 'lib/sub']);
});

test.each([
  ['truncate -s 2G bad', 'bad', 'too_large'],
  ['mkdir -p bad/.GIT; echo >bad/.GIT/config', 'bad/.GIT/config', 'bad_name'],
  [`mkdir -p bad/git~1; echo >'bad/git~1/x\ny'`, 'bad/git~1/x\ny', 'bad_name'],
  ['mkdir -p bad/.git; echo >bad/.git/HEAD', 'bad/.git/', 'bad_name'],
  ['mkdir bad; ln -s x bad/.gitmodules', 'bad/.gitmodules', 'bad_name'],
  [`mkdir -p bad/${`${'d'.repeat(250)}/`.repeat(17)}`, expect.stringMatching(/^bad\/d+\/d+$/), 'bad_name'],
  ['mkdir bad; truncate -s 5M bad/.gitignore', 'bad/.gitignore', 'bad_rules'],
])('what cannot be recorded is named, costs no other file, and can be mended (%#)', async (script, path, reason) => {
  const { edit } = await open(makeRepo({ a: 'a', '.gitignore': '*.log' }));
  const unrecorded = [{ path, reason }];
  expect(await edit(`echo >a; ${script}`)).toMatchObject({ files: ['a'], unrecorded });
  expect(await edit('true')).toBeNull();
  expect(await edit('echo >b')).toMatchObject({ files: ['a', 'b'], unrecorded });
  const mended = await edit('rm -rf bad');
  expect([mended?.files, mended?.unrecorded]).toEqual([['a', 'b'], undefined]);
});

test('a pipe is passed over, as git passes it over', async () => {
  const { edit } = await open(makeRepo({ a: 'a' }));
  const snapshot = await edit('echo >a; mkfifo pipe');
  expect([snapshot?.files, snapshot?.unrecorded]).toEqual([['a'], undefined]);
});

test('what chmod has closed is recorded, and stays closed', async () => {
  const { checkout, edit, rebuild } = await open(makeRepo({ 'old/a': 'a' }));
  const close = 'chmod 000 new/b new/.gitignore new old/a old';
  const snapshot = await edit(`mkdir new; echo b >new/b; echo c | tee new/c >new/.gitignore; echo >old/a; ${close}`);
  expect([snapshot?.files, snapshot?.unrecorded]).toEqual([['new/.gitignore', 'new/b', 'old/a'], undefined]);
  expect(sh(checkout.repo, 'stat -c %a new old')).toBe('0\n0');
  expect(sh(await rebuild(), 'cat new/b')).toBe('b');
});

test('with little room, the fullest folders and largest files are left out, and touched files cost none', async () => {
  const { checkout } = await open(makeRepo({ a: 'a', grown: 'g', large: 'l'.repeat(200_000) }));
  sh(checkout.repo, 'echo >a; echo >b; touch large; truncate -s 1M grown; mkdir -p out/x; cd out/x; touch $(seq 30)');
  expect(await checkout.snapshot(null, signal, { room: { bytes: 100_000, files: 1000 } })).toMatchObject({
    files: ['a', 'b'],
    unrecorded: [
      { path: 'grown', reason: 'too_large' },
      { path: 'out/', reason: 'too_many' },
    ],
  });
});

test('what a rebuild loses stays named until it is written again or ignored', async () => {
  const { base, checkout, edit } = await open(makeRepo({ a: 'a' }));
  await edit('truncate -s 2G data junk');
  await checkout.reset(base.tree, NO_LAYER, signal);
  const lost = (path: string) => ({ path, reason: 'too_large', lost: true });
  expect((await edit('echo >a'))?.unrecorded).toEqual([lost('data'), lost('junk')]);
  expect((await edit('echo >data'))?.unrecorded).toEqual([lost('junk')]);
  expect(await edit('echo junk >.gitignore')).not.toHaveProperty('unrecorded');
});

test('past a hundred, one entry stands for the rest', async () => {
  const { edit } = await open(makeRepo({ a: 'a' }));
  const { unrecorded = [] } = (await edit('mkdir d; cd d; truncate -s 2G $(seq 150)'))!;
  expect([unrecorded.length, unrecorded.at(-1)]).toEqual([100, { path: './', reason: 'more' }]);
  expect(await edit('rm -r d')).not.toHaveProperty('unrecorded');
});

test('a changes blob holds only what is new', async () => {
  const { edit } = await open(makeRepo({}, 'head -c 100000 /dev/urandom >base; git add base'));
  expect((await edit('head -c 100000 /dev/urandom >big'))?.changes.bytes).toBeLessThan(101_000);
  expect((await edit('echo >small; mv big moved'))?.changes.bytes).toBeLessThan(1000);
});

test('a base with a path that leaves the checkout is refused', async () => {
  const repo = makeRepo({ a: 'a' });
  sh(
    repo,
    `git update-ref HEAD $(git commit-tree -m m $(printf '040000 tree %s\\t..\\n' $(git write-tree) | git mktree))`,
  );
  await expect(open(repo)).rejects.toThrow(/cannot be checked out/);
});
