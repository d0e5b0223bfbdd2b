import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Checkout } from './checkout';
import { NO_LAYER } from './layout';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();
const CONTENT = 'find . -name .git -prune -o -type f -exec cksum {} + | sort';

async function open(repo: string) {
  const [blobs, folder] = [folderBlobs(), tempFolder()];
  const base = await uploadBase(repo, blobs);
  const store = await GitStore.create({ folder, base, blobs, hostEnv: cleanEnv }, signal);
  const [agent, gates] = [new Checkout(store, join(folder, 'agent')), new Checkout(store, join(folder, 'gates'))];
  await agent.reset(base.tree, NO_LAYER, signal);
  await agent.openForAgent(signal);
  let last: Snapshot | null = null;
  const record = async (written?: string) => {
    last = (await agent.snapshot(last, signal, { written })) ?? last;
    return last ?? { ...base, files: [] };
  };
  return { base, store, agent, gates, record };
}

test('after any edits of files and of their attributes, the tree and its checkout are those of git itself', async () => {
  const rule = fc
    .tuple(
      fc.constantFrom('*', '*.cmd', 'b', 'd/**'),
      fc.constantFrom('text', 'text=auto', '-text', 'binary', '!text', 'crlf', 'crlf=input', ''),
      fc.constantFrom('eol=crlf', 'eol=crlf', 'eol=lf', ''),
    )
    .map((words) => `${words.join(' ')}\n`);
  const rules = fc.array(rule, { minLength: 1, maxLength: 2 }).map((lines) => lines.join(''));
  const content = fc.constantFrom('1\n2\n', '1\r\n2\r\n', '3\r\n', '1\r\n2\n', '1\r2\r\n', '\0\r\n', '');
  const edit = fc.oneof(
    fc.tuple(fc.constantFrom('a.cmd', 'b', 'd/b', 'd/new.cmd', 'é *'), content),
    fc.tuple(fc.constantFrom('.gitattributes', 'd/.gitattributes'), fc.option(rules, { freq: 4 })),
  );
  // The base has CRLF only where git leaves that alone.
  const files = { 'a.cmd': '1\n2\n', b: '1\r\n2\r\n', 'd/b': '1\n2\n' };
  const attributes = '* text=auto\n*.cmd text eol=crlf\n';
  const repo = makeRepo(files, `printf '${attributes}' >.gitattributes; git add .gitattributes`);
  const { base, agent, gates, record } = await open(repo);
  const git = `export GIT_DIR="${repo}/.git" GIT_WORK_TREE=.; git`;
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 2 }), async (edits) => {
      for (const [path, text] of edits) {
        if (text === null) rmSync(join(agent.repo, path), { force: true });
        else writeFileSync(join(agent.repo, path), text);
      }
      const { tree } = await record();
      // An index that was just read knows no file as unchanged. Git would fall back on its rules for ones that are gone.
      const add = `read-tree ${base.tree}; git rm -qf --cached .gitattributes; git add -A 2>/dev/null; git write-tree`;
      expect(tree).toBe(sh(agent.repo, `${git} ${add}`));
      await gates.reset(tree, NO_LAYER, signal);
      expect(sh(gates.repo, CONTENT)).toBe(sh(tempFolder(), `${git} checkout-index -a; ${CONTENT}`));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('git in the sandbox finds a converted checkout clean, also after every file was touched', async () => {
  const repo = makeRepo({ '.gitattributes': '*.cmd text eol=crlf\n', 'a.cmd': 'a\r\n' });
  const { agent, record } = await open(repo);
  expect(sh(agent.repo, 'cat a.cmd; git status --short; touch a.cmd; git status --short; echo .')).toBe('a\r\n.');
  expect((await record()).files).toEqual([]);
});

test('a file that was committed against its attributes is converted only once it is edited', async () => {
  const repo = makeRepo({ a: '1\r\n', b: '1\r\n' }, `echo '* text' >.gitattributes; git add .gitattributes`);
  const { store, agent, record } = await open(repo);
  sh(agent.repo, `touch a; printf '2\\r\\n' >>b`);
  const { tree, files } = await record();
  expect([files, String(await store.read(tree, 'b', 100, signal))]).toEqual([['b'], '1\n2\n']);
});

test('rules that a file tool writes bear on the files beside it, large ones too', async () => {
  const { store, agent, record } = await open(makeRepo({ 'd/large': 'line\r\n'.repeat(300_000), outside: '1\r\n' }));
  agent.unwatch();
  writeFileSync(join(agent.repo, 'd/.gitattributes'), '* text\r\n');
  const { tree, files } = await record('d/.gitattributes');
  expect(files).toEqual(['d/.gitattributes', 'd/large']);
  expect(await store.read(tree, 'd/large', 2 ** 22, signal)).toHaveLength(5 * 300_000);
});

test('rules that sandboxed code left in a folder have no say in a checkout there', async () => {
  const { base, store } = await open(makeRepo({ a: '1\n' }));
  const folder = tempFolder();
  writeFileSync(join(folder, '.gitattributes'), '* eol=crlf\n');
  await store.draft.checkOut(base.tree, { folder }, signal);
  expect(sh(folder, 'wc -c <a')).toBe('2');
});

test('no filter runs, though the clone and the agent define it', async () => {
  const mark = join(tempFolder(), 'ran');
  const define = ['a=b', 'lfs']
    .flatMap((name) =>
      ['clean', 'smudge', 'process'].map((way) => `git config 'filter.${name}.${way}' 'touch "${mark}"'`),
    )
    .join('; ');
  const repo = makeRepo({ '.gitattributes': 'a filter=a=b text eol=crlf\nb filter=lfs\n', a: 'a\n', b: 'b\n' });
  sh(repo, `${define}; git config filter.lfs.required true; touch -d 2001-01-01 a b`);
  const { agent, gates, record } = await open(repo);
  mkdirSync(join(agent.repo, 'd'));
  sh(agent.repo, `${define}; printf '2\\r\\n' | tee a b d/a`);
  const { tree, files } = await record();
  await gates.reset(tree, NO_LAYER, signal);
  expect([files, existsSync(mark)]).toEqual([['a', 'b', 'd/a'], false]);
});
