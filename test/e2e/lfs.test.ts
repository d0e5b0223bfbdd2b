import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { pathWithLfs, startLfsServer } from '../support/lfs';
import { createProfile, makefile, scratch } from '../support/repo';
import { shell } from '../support/scripts';

const TOKEN = 'a-token-for-git-and-lfs';
const WORK = 'grep pear stock.tsv && echo plum >>stock.tsv; echo fig >new.tsv; echo draft >gone.tsv';

/** A clone whose files real git-lfs has committed, and a shell with that. */
async function start(test: string) {
  const [PATH, HOME] = [await pathWithLfs(), scratch()];
  const sh = async (cwd: string, script: string) =>
    (await promisify(execFile)('sh', ['-ec', script], { cwd, env: { PATH, HOME } })).stdout.trim();
  const repo = scratch({ Makefile: makefile({ test }), 'stock.tsv': 'pear\n', 'lost.tsv': 'lost\n' });
  await sh(
    repo,
    `git config --global user.name Ana; git config --global user.email ana@example.com
     git init -qb main; git lfs install; git lfs track '*.tsv'; git add .; git commit -qm Start`,
  );
  const zombie = new Installation();
  zombie.env.PATH = PATH;
  await zombie.model(inOrder(shell(WORK), shell('rm gone.tsv'), say('Add fruit')));
  return { sh, repo, zombie };
}

test("a run on a clone fetches the objects that it lacks, and leaves the branch's in it and in a remote folder", async () => {
  const { sh, repo, zombie } = await start('grep -q plum stock.tsv && grep -q lost lost.tsv');
  const remote = scratch();
  await sh(
    repo,
    `git init -q --bare ${remote}; git remote add origin ${remote}; git push -qu origin main
     rm $(grep -rlx lost .git/lfs/objects)`,
  );
  const { record, stderr } = await zombie.run(repo, ['--pull-request']);
  expect(record.status, stderr).toBe('COMPLETED');
  expect(stderr).not.toMatch(/hook|pointer/);
  const judged = `git checkout -q ${record.branch}; git lfs fsck; touch *; git status --short; cat stock.tsv new.tsv`;
  expect(await sh(repo, 'find .git/lfs/objects -type f -exec cat {} + | sort | xargs')).toBe('fig pear pear plum');
  expect(await sh(scratch(), `git clone -qn ${remote} .; ${judged}`)).toBe('Git LFS fsck OK\npear\nplum\nfig');
});

test('a run on a URL fetches objects once, names one that is lost, and pushes the branch only after its objects', async () => {
  const { sh, repo, zombie } = await start('grep -q pear stock.tsv');
  const server = await startLfsServer(TOKEN);
  const [bare, url] = [server.repos.add('acme/shop', repo), `${server.origin}/acme/shop.git`];
  server.objects.set(createHash('sha256').update('pear\n').digest('hex'), Buffer.from('pear\n'));
  await zombie.serve();
  const login = JSON.stringify({ fields: { token: TOKEN }, host: server.origin });
  await zombie.http('/v1/credentials/forge', { method: 'PUT', body: login });
  const profile = ['--profile', createProfile('repo: { credential: forge }')];

  const check = await zombie.cli([
    'run',
    '--check',
    '--repo',
    url,
    ...profile,
    '--gate',
    'test=grep -qx lost lost.tsv',
  ]);
  expect(check.stdout + check.stderr).toMatch(/Git LFS files stay pointers \(lost.tsv\)[^]*Object does not exist/);

  server.isFull = true;
  const { record } = await zombie.run(url, profile);
  expect(record.failure_message).toMatch(/Git LFS objects could not be sent[^]*Over the quota/);
  server.isFull = false;
  const { status, branch } = await zombie.json(['run', 'resume', record.id]);
  expect(status).toBe('COMPLETED');
  expect([server.log[0], server.log.slice(1, -1).sort(), server.log.at(-1)]).toEqual([
    'GET pear',
    ['PUT fig', 'PUT pear\nplum'],
    'push',
  ]);
  const lfs = `-c lfs.url=${url.replace('//', `//ana:${TOKEN}@`)}/info/lfs -c lfs.fetchexclude=lost.tsv`;
  expect(await sh(scratch(), `git clone -q ${lfs} -b ${branch} ${bare} .; cat stock.tsv new.tsv`)).toBe(
    'pear\nplum\nfig',
  );
});
