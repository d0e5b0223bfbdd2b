import { expect, test } from 'vitest';
import { BlobReader } from './blob-reader';
import { gitIn } from './local';
import { makeRepo, sh, tempFolder } from './test-support';

const { signal } = new AbortController();

test('reads that are asked for at once each get their own answer', async () => {
  const repo = makeRepo({ empty: '', 'dir/header': 'abc blob 3\n', large: 'x'.repeat(300_000) });
  sh(
    repo,
    'ln -s dir/header in; ln -s ../x out; ln -s none dangling; ln -s loop loop; git add -A; git commit -qm links',
  );
  const reader = new BlobReader(gitIn(repo));
  const names = ['large', 'out', 'empty', 'dangling', 'dir', 'no 1', 'loop', 'empty/x', 'in\nlarge', 'in'];
  const blobs = await Promise.all(names.map((name) => reader.read(`HEAD:${name}`, 12, signal)));
  expect(blobs.flatMap((blob, at) => (blob ? [[names[at], String(blob.bytes), blob.size]] : []))).toEqual([
    ['large', 'x'.repeat(12), 300_000],
    ['empty', '', 0],
    ['in', 'abc blob 3\n', 11],
  ]);

  const id = sh(repo, 'echo later | git hash-object -w --stdin');
  expect(String((await reader.read(id, 12, signal))?.bytes)).toBe('later\n');
});

test('a git that fails gives its reason', async () => {
  await expect(new BlobReader(gitIn(tempFolder())).read('HEAD:a', 1, signal)).rejects.toThrow('not a git repository');
});
