import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createProfile, createRepo, git, scratch } from '../support/repo';
import { write } from '../support/scripts';
import { pathWith } from '../support/signing';

test("a commit has the clone's identity and signature, none of its hooks runs, and a key that fails costs nothing", async () => {
  const [repo, keys, zombie] = [createRepo(), scratch(), new Installation()];
  const env = { PATH: (zombie.env.PATH = await pathWith('ssh-keygen')) };
  const sh = (script: string) => execFileSync('sh', ['-ec', script], { cwd: repo, env, encoding: 'utf8' }).trim();
  const [key, away, ran] = [join(keys, 'key'), join(keys, 'away'), join(keys, 'ran')];
  sh(`ssh-keygen -qt ecdsa -N '' -f ${away}; echo "ana@example.com $(cat ${away}.pub)" >${keys}/allowed
      git clone -q --bare . ${keys}/remote; git remote add origin ${keys}/remote; git fetch -q
      git config user.name 'Ana Núñez'; git config user.email ana@example.com; git config commit.gpgSign yes
      git config gpg.format ssh; git config user.signingKey ${key}; git config gpg.ssh.allowedSignersFile ${keys}/allowed
      mkdir .hooks; for hook in pre-commit reference-transaction post-index-change pre-push monitor; do
        printf '#!/bin/sh\\ntouch ${ran}' >.hooks/$hook; chmod +x .hooks/$hook
      done; git config core.hooksPath .hooks; git config core.fsmonitor .hooks/monitor`);
  const replies = inOrder(write('a.txt', 'a\n'), say('Add a'));
  const model = await zombie.model((turn) => {
    if (turn.index === 1) renameSync(key, away);
    return replies(turn);
  });
  await zombie.serve();
  const args = ['--pull-request', '--profile', createProfile('repo: { commit: { sign_off: true } }')];

  const refused = await zombie.run(repo, args);
  expect([refused.code, refused.record.failure_message, model.exchanges.length]).toEqual([
    2,
    expect.stringMatching(/cannot be signed.*--no-sign/),
    0,
  ]);

  renameSync(away, key);
  const { record, stderr } = await zombie.run(repo, args);
  expect(stderr.match(/git hooks \(.*?\)/g)).toEqual([
    'git hooks (post-index-change, pre-commit, reference-transaction, pre-push)',
  ]);
  expect(record).toMatchObject({ failure_label: 'delivery_failed', branch: null });

  renameSync(away, key);
  const { status, branch, commit } = await zombie.json(['run', 'resume', record.id]);
  expect([status, model.exchanges.length, existsSync(ran)]).toEqual(['COMPLETED', 2, false]);
  expect(git(join(keys, 'remote'), 'rev-list', branch, '^main')).toBe(commit);
  expect(sh(`git log -1 --format='%G? %an <%ae>, %cn%n%(trailers)' ${branch}`)).toBe(
    `G Ana Núñez <ana@example.com>, Ana Núñez\nZombie-Run: ${record.id}\nSigned-off-by: Ana Núñez <ana@example.com>`,
  );
  expect((await zombie.cli(['replay', record.id, '--verify', '--commit', branch, '--repo', repo])).code).toBe(0);
  const log = JSON.stringify((await zombie.replay(record.id)).events);
  expect(log.includes(readFileSync(key, 'utf8').split('\n')[4]!)).toBe(false);

  for (const commit of [{ signer: '../vault.key' }, { program: 'touch' }, { name: 'A\ngpgsig x' }]) {
    const body = JSON.stringify({ spec: 'Work', source: { kind: 'remote', url: join(keys, 'remote') }, commit });
    expect((await zombie.http('/v1/runs', { method: 'POST', body })).status).toBe(400);
  }
});
