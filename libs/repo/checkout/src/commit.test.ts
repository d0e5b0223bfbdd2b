import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitSettings } from '@zombie/contracts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pathWith } from '../../../../test/support/signing';
import { scratch } from '../../../../test/support/repo';
import { trySigning, writeCommit } from './commit';
import { hookNotes } from './hooks';
import { gitIn } from './local';
import { ownCommitSettings } from './own-commits';
import { GitStore } from './store';
import { cleanEnv, folderBlobs, makeRepo, sh, tempFolder, uploadBase } from './test-support';

const { signal } = new AbortController();

async function open(repo: string, hostEnv: NodeJS.ProcessEnv = cleanEnv) {
  for (const name of ['GIT_AUTHOR_NAME', 'GIT_AUTHOR_EMAIL']) vi.stubEnv(name, undefined);
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null').stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  const [blobs, signers] = [folderBlobs(), tempFolder()];
  const base = await uploadBase(repo, blobs);
  const store = await GitStore.create({ folder: tempFolder(), base, blobs, hostEnv }, signal);
  const by = (settings: CommitSettings) => ({ settings, signers, hostEnv });
  const commit = (settings: CommitSettings) =>
    writeCommit(store, { tree: base.tree, message: 'Work', at: new Date(0), by: by(settings) }, signal);
  return { base, store, signers, by, commit };
}

test("with no identity anywhere the commit is the runtime's, and the profile's keys win over the clone's", async () => {
  const repo = makeRepo({ a: 'a' });
  const { base, store, signers, commit } = await open(repo);
  const person = 'Zombie Runtime <zombie-runtime@localhost> 0 +0000';
  expect(
    await store.git(signal).text(['cat-file', 'commit', await commit(await ownCommitSettings(repo, {}, signers))]),
  ).toBe(`tree ${base.tree}\nparent ${base.commit}\nauthor ${person}\ncommitter ${person}\n\nWork`);
  sh(repo, 'git config user.name Ana; git config user.email ana@example.com; git config commit.gpgSign true');
  const given = { email: 'night@example.com', sign: false };
  expect(await ownCommitSettings(repo, given, signers)).toEqual({ ...given, name: 'Ana' });
  expect(await ownCommitSettings(repo, { signer: 'night' }, signers)).toMatchObject({ signer: 'night' });
  expect(readdirSync(signers)).toEqual([]);
});

test("the clone's GPG key signs, and its trial leaves no signature where a sandbox can read it", async () => {
  const [repo, GNUPGHOME, PATH] = [makeRepo({ a: 'a' }), scratch(), await pathWith('gpg')];
  const gpg = (script: string) => sh(repo, `export GNUPGHOME=${GNUPGHOME} PATH='${PATH}'; ${script}`);
  onTestFinished(() => void gpg('gpgconf --kill all'));
  gpg(`gpg --batch --passphrase '' --quick-generate-key 'Ana <ana@example.com>' ed25519 sign never
       git config user.name Ana; git config user.email ana@example.com; git config commit.gpgSign true`);
  const { store, signers, by, commit } = await open(repo, { PATH, GNUPGHOME });
  const settings = await ownCommitSettings(repo, {}, signers);
  await trySigning(store, by(settings), signal);
  expect(await store.git(signal).text(['count-objects'])).toMatch(/^0 objects/);
  expect(gpg(`git --git-dir="${store.gitDir}" log -1 --format='%G? %GS' ${await commit(settings)}`)).toBe(
    'G Ana <ana@example.com>',
  );
  await expect(commit({ ...settings, email: 'other@example.com' })).rejects.toThrow(/cannot be signed.*no prompt/);
});

test('only a file in the folder of signers says what signs', async () => {
  const { signers, commit } = await open(makeRepo({ a: 'a' }));
  writeFileSync(join(signers, 'night'), '[gpg]\nformat = ssh\n');
  await expect(commit({ signer: 'night' })).rejects.toThrow(/user.signingkey/);
  writeFileSync(join(signers, 'pasted'), '[gpg]\nformat = ssh\n[user]\nsigningKey = --BEGIN PRIVATE KEY--\\nabc\n');
  await expect(commit({ signer: 'pasted' })).rejects.toThrow(/\nuser.signingKey holds a private key[^\n]*$/);
  await expect(commit({ signer: 'day' })).rejects.toThrow(/has no signer "day"/);
  await expect(commit({ signer: './night' })).rejects.toThrow(/has no signer/);
  await expect(commit({ signer: 'git-0' })).rejects.toThrow(/on another machine/);
  await expect(commit({ sign: true })).rejects.toThrow(/No key is named/);
  await expect(commit({ signer: 'day', sign: false })).resolves.toMatch(/^\w{40}$/);
});

test.each([
  ['', undefined],
  ['echo >.git/hooks/pre-push', undefined],
  ['echo >.git/hooks/pre-push; chmod +x .git/hooks/pre-push', 'pre-push'],
  ['echo >.git/hooks/pre-push; chmod +x .git/hooks/pre-push; git config core.hooksPath /dev/null', undefined],
  [
    'mkdir -p .husky/_; touch .husky/_/h .husky/_/pre-push .husky/commit-msg; git config core.hooksPath .husky/_',
    'commit-msg',
  ],
])('after "%s", the hooks that are named are %s', async (script, named) => {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
  const repo = makeRepo({});
  sh(repo, `mkdir -p .git/hooks; ${script}`);
  expect(/\((.*?)\)/.exec(String(await hookNotes(gitIn(repo), repo)))?.[1]).toBe(named);
});
