import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { Checkout, GitStore, NO_LAYER } from '@zombie/checkout';
import { expect, test } from 'vitest';
import {
  cleanEnv,
  folderBlobs,
  makeRepo,
  sh,
  tempFolder,
  uploadBase,
} from '../../../../libs/repo/checkout/src/test-support';
import { checks } from './checks';

const { signal } = new AbortController();
const plan = { setup: null, env: {}, memory_bytes: 1, gates: [] };

test('a secret in an LFS file is held, and a large file there is no finding', async () => {
  const blobs = folderBlobs();
  const base = await uploadBase(makeRepo({ '.gitattributes': '*.tsv filter=lfs -text\n' }), blobs);
  const open = () => GitStore.create({ folder: tempFolder(), base, blobs, hostEnv: cleanEnv }, signal);
  const checkout = new Checkout(await open(), join(tempFolder(), 'work'));
  await checkout.reset(base.tree, NO_LAYER, signal);
  const token = `ghp_${createHash('sha256').update('token').digest('base64').replace(/\W/g, '').slice(0, 36)}`;
  sh(checkout.repo, `echo ${token} >keys.tsv; seq 200000 >large.tsv; seq 900000 >huge.tsv`);
  const workspace = { run: 'run', base, plan, snapshot: await checkout.snapshot(null, signal) };
  const { findings } = await checks(
    await open(),
    { workspace, by_people: [] },
    (text) => Promise.resolve(text),
    signal,
  );
  expect(findings).toMatchObject([{ check: 'secret', level: 'hold', path: 'keys.tsv' }]);
});
