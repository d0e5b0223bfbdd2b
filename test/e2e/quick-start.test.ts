import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { write } from '../support/scripts';
import { copyOfSource, npmEnv } from '../support/source';

const blocks = [...readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/```sh\n([^]*?)```/g)].map(
  ([, text]) => text!,
);

/** It borrows this checkout's packages, which make must not install again. */
function clone() {
  const copy = copyOfSource();
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  for (const file of ['package.json', 'package-lock.json']) utimesSync(join(copy, file), 1, 1);
  return copy;
}

test(
  "the README's commands lead from a clone to a gated branch and a webhook's run",
  { timeout: 480_000 },
  async () => {
    const [first, toBranch, server, toWebhook, teammate, ...unknown] = blocks as [
      string,
      string,
      string,
      string,
      string,
    ];
    // These need a forge, and teammate-setup.test.ts runs them.
    expect(teammate).toMatch(
      /^zombiectl init mate --template teammate .*\nzombiectl install --from mate\nzombiectl up\n$/,
    );
    expect(unknown).toEqual([]);
    const [source, home] = [clone(), scratch({ 'not-a-folder': '' })];
    const repo = createRepo({ Makefile: makefile() });
    const zombie = new Installation(join(home, '.local/bin/zombiectl'));
    const model = await zombie.model(({ step, opening }) =>
      step === 0 && opening.includes('Fix the rounding') ? write('answer.txt', '42\n') : say('I have seen it.'),
    );
    const env = {
      ...npmEnv,
      ...zombie.env,
      ANTHROPIC_API_KEY: undefined,
      HOME: home,
      XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
      npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
      npm_config_cache: process.env.npm_config_cache ?? join(homedir(), '.npm'),
      // As with a system's Node, npm's own prefix cannot be written. This one stops root too.
      npm_config_prefix: join(home, 'not-a-folder'),
    };
    const type = async (commands: string, cwd: string) =>
      (await promisify(execFile)('bash', ['-ec', commands], { cwd, env })).stdout;

    // "make test" is what runs this.
    expect(await type(first.replace(/^make test$/m, ''), source)).toContain('COMPLETED');

    const listed = await type(toBranch.replace('your-key', model.apiKey).replace('your-repo', repo), source);
    const branch = git(repo, 'branch', '--list', '--format=%(refname:short)', 'zombie/*');
    expect(git(repo, 'show', `${branch}:answer.txt`)).toBe('42');
    expect(listed).toContain('Wrote .zombie.yaml');
    expect(listed).toMatch(new RegExp(`^${branch.split('/')[1]} .*COMPLETED`, 'm'));

    // On free ports, since tests run side by side.
    await zombie.serve(server.trim().split(' ').slice(1));
    const { api_url } = JSON.parse(readFileSync(join(zombie.home, 'connection.json'), 'utf8'));
    const [profile] = /^export PATH=.*\n/m.exec(toBranch)!;
    const woken = await type(profile + toWebhook.replace('http://127.0.0.1:7420', api_url), scratch());
    expect(woken).toContain('I have seen it.');
    const [, run] = /webhook:custom .*accepted +(run_\w+)/.exec(woken) ?? [];
    expect(await (await zombie.http(`/v1/runs/${run}/outcome?wait=60`)).json()).toMatchObject({ status: 'COMPLETED' });
    expect(model.exchanges.at(-1)?.turn.opening).toContain('The disk is full');
  },
);
