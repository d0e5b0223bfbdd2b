import { createHash } from 'node:crypto';
import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { limits, type Snapshot } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Checkout } from './checkout';
import { NO_LAYER } from './layout';
import { withinLimits } from './lfs-gather';
import { objectPath, parsePointer, pointerTo } from './lfs-pointer';
import { packBase } from './local';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();
const refOf = (text: string) => ({ blob: createHash('sha256').update(text).digest('hex'), bytes: text.length });
const pointerOf = (text: string) => String(pointerTo(refOf(text)));

/** `stored` are the objects that the clone has, by what their pointers stand for. */
function lfsRepo(files: Record<string, string>, stored: Record<string, string>) {
  const repo = makeRepo({ '.gitattributes': '*.bin filter=lfs -text\n', ...files }, 'chmod +x a.bin; git add a.bin');
  for (const [text, content] of Object.entries(stored)) {
    sh(repo, `file=.git/lfs/${objectPath(refOf(text))}; mkdir -p \${file%/*}; cat >$file`, content);
  }
  return repo;
}

async function open(repo: string) {
  const blobs = folderBlobs();
  const base = await uploadBase(repo, blobs);
  let last: Snapshot | null = null;
  const rebuild = async () => {
    const folder = tempFolder();
    const store = await GitStore.create({ folder, base, blobs, hostEnv: cleanEnv }, signal);
    const checkout = new Checkout(store, join(folder, 'work'));
    await checkout.reset(await store.load(last, signal), NO_LAYER, signal);
    await checkout.openForAgent(signal);
    const edit = async (script: string) => {
      sh(checkout.repo, script);
      last = (await checkout.snapshot(last, signal)) ?? last;
      return last?.files ?? [];
    };
    const blobAt = async (path: string) => String(await store.read(last?.tree ?? base.tree, path, 1024, signal));
    return { store, edit, blobAt, sh: (script: string) => sh(checkout.repo, script) };
  };
  return { blobs, rebuild, ...(await rebuild()) };
}

test('any gate-runner rebuilds the content of LFS files, of the base and of each earlier snapshot', async () => {
  const { edit, rebuild, blobAt } = await open(lfsRepo({ 'a.bin': pointerOf('one') }, { one: 'one' }));
  expect(await edit(`touch a.bin; printf 'two\\r\\n' >b.bin; : >empty.bin; ln -s a.bin link.bin`)).toEqual([
    'b.bin',
    'empty.bin',
    'link.bin',
  ]);
  expect([await blobAt('b.bin'), await blobAt('empty.bin')]).toEqual([pointerOf('two\r\n'), '']);
  await (await rebuild()).edit('printf three >c.bin');
  expect((await rebuild()).sh('test -x a.bin; cat a.bin b.bin c.bin link.bin')).toBe('onetwo\r\nthreeone');
});

test("git in the sandbox shows, stashes and restores an LFS file's content, with no git-lfs", async () => {
  const { sh } = await open(lfsRepo({ 'a.bin': pointerOf('one') }, { one: 'one' }));
  expect(sh('touch a.bin; git status --short')).toBe('');
  expect(sh('printf two >a.bin; git stash -q; cat a.bin; git stash pop -q; cat a.bin; git status --short')).toBe(
    'onetwo M a.bin',
  );
});

test("a checkout that an earlier run left gives its objects to this run's git", async () => {
  const blobs = folderBlobs();
  const base = await uploadBase(lfsRepo({ 'a.bin': pointerOf('one') }, { one: 'one' }), blobs);
  const open = () => GitStore.create({ folder: tempFolder(), base, blobs, hostEnv: cleanEnv }, signal);
  const [earlier, spare] = [new Checkout(await open(), join(tempFolder(), 'work')), join(tempFolder(), 'spare')];
  await earlier.reset(base.tree, NO_LAYER, signal);
  await earlier.moveTo(spare, { isSealed: true });
  const later = new Checkout(await open(), join(tempFolder(), 'work'), (path) => renameSync(spare, path));
  await later.reset(base.tree, NO_LAYER, signal);
  await later.openForAgent(signal);
  expect(sh(later.repo, 'rm a.bin; git checkout -q a.bin; cat a.bin')).toBe('one');
});

test('what was built from a pointer does not hold once its object is there', async () => {
  const causesWith = async (stored: Record<string, string>) => {
    const { store } = await open(lfsRepo({ 'a.bin': pointerOf('one') }, stored));
    return store.forms.causesOf(store.baseEntries, signal);
  };
  const whole = await causesWith({ one: 'one' });
  expect(await causesWith({})).toEqual([...whole, 'a.bin']);
});

test('files move into LFS and out of it with their attributes, and one that was never in it stays until edited', async () => {
  const files = { 'a.bin': pointerOf('one'), 'raw.bin': 'raw', 'b.dat': 'two' };
  const { edit, blobAt } = await open(lfsRepo(files, { one: 'one' }));
  expect(await edit('touch raw.bin')).toEqual([]);
  expect(await edit(`echo '*.dat filter=lfs' >.gitattributes`)).toEqual(['.gitattributes', 'a.bin', 'b.dat']);
  expect([await blobAt('a.bin'), await blobAt('b.dat')]).toEqual(['one', pointerOf('two')]);
  expect(await edit('git checkout -q .gitattributes')).toEqual([]);
});

test('an object that is absent or damaged stays a pointer and is named, and a pointer opens no other blob', async () => {
  const repo = lfsRepo({ 'a.bin': pointerOf('one'), 'b.bin': pointerOf('two') }, { one: 'ONE' });
  const { blobs, store, edit, rebuild } = await open(repo);
  expect(store.forms.notes()).toEqual([expect.stringMatching(/LFS files stay pointers \(a.bin, b.bin\).*no remote/)]);
  await blobs.put(Buffer.from('private'));
  expect(await edit(`touch a.bin; printf '${pointerOf('private')}' >c.bin`)).toEqual(['c.bin']);
  expect((await rebuild()).sh('cat a.bin c.bin')).toBe((pointerOf('one') + pointerOf('private')).trimEnd());
});

test('a later commit uploads only the objects that are new, and GIT_LFS_SKIP_SMUDGE none', async () => {
  const [repo, folder] = [lfsRepo({ 'a.bin': pointerOf('one') }, { one: 'one', two: 'two' }), tempFolder()];
  const blobs = folderBlobs(folder);
  const uploadsOf = async () => {
    const upload = vi.fn((file: string) => blobs.putFile(file));
    await packBase(repo, 'HEAD', join(tempFolder(), 'pack'), {
      upload,
      has: async ({ blob }) => !!(await blobs.find(blob)),
    });
    return upload.mock.calls.map(([file]) => file.replace(/.*\//, '')).filter((name) => name !== 'pack');
  };
  vi.stubEnv('GIT_LFS_SKIP_SMUDGE', '1');
  expect([await uploadsOf(), readdirSync(folder).length]).toEqual([['list'], 2]);
  vi.stubEnv('GIT_LFS_SKIP_SMUDGE', '0');
  expect([await uploadsOf(), await uploadsOf()]).toEqual([[refOf('one').blob, 'list'], []]);
  sh(repo, 'cat >b.bin; git add b.bin; git commit -qm two', pointerOf('two'));
  expect(await uploadsOf()).toEqual([refOf('two').blob, 'list']);
});

test('the smallest objects are taken, within every limit', () => {
  const sizes = fc.array(fc.nat(limits.packBytes * 1.25), { maxLength: 8 });
  fc.assert(
    fc.property(sizes, (all) => {
      const pointers = all.map((bytes, index) => parsePointer(pointerTo({ ...refOf(`${index}`), bytes }))!);
      const taken = withinLimits([...pointers, ...pointers]).map(({ bytes }) => bytes);
      const sorted = all.toSorted((a, b) => a - b);
      const [sum, next = Infinity] = [taken.reduce((a, b) => a + b, 0), sorted[taken.length]];
      expect(taken).toEqual(sorted.slice(0, taken.length));
      expect(sum <= limits.lfsBytes && Math.max(0, ...taken) <= limits.packBytes).toBe(true);
      expect(next > limits.packBytes || sum + next > limits.lfsBytes).toBe(true);
    }),
    { seed: 1 },
  );
});
