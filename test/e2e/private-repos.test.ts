import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Bus } from '@zombie/messaging';
import { call, inOrder, say, type Turn } from '@zombie/scripted-model';
import { secretsRpc } from '@zombie/vault';
import { expect, onTestFinished, test } from 'vitest';
import { startGitServer } from '../support/git-server';
import { Installation } from '../support/installation';
import { eventually, processesNaming } from '../support/processes';
import { createProfile, createRepo, git, makefile } from '../support/repo';
import { shell, write } from '../support/scripts';

const TOKEN = 'ghp_Kq7plantedZx41Vw93hiddenMn05aB6';
const ENV_TOKEN = 'ghp_Tr5fromtheUj82Xc17environLp40dE9';

/** Either half, and base64 at each alignment. */
const tracesOf = (secret: string) => [
  secret.slice(4, 16),
  secret.slice(-12),
  ...['', 'u', 'u:'].map((before) => btoa(before + secret).slice(8, 28)),
];
const tracesIn = (content: string | Buffer, ...secrets: string[]) =>
  secrets.flatMap(tracesOf).filter((trace) => content.includes(trace));

const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).flatMap((name) => {
    try {
      return statSync(join(dir, name)).isFile() ? [readFileSync(join(dir, name))] : [];
    } catch {
      // The runtime has just removed it.
      return [];
    }
  });

/** The command line and environment of each process below `pid`. */
function processesBelow(pid: number | string | undefined): string[] {
  try {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    const about = (child: string) =>
      ['cmdline', 'environ'].map((file) => readFileSync(`/proc/${child}/${file}`)).join();
    return children.flatMap((child) => [about(child), ...processesBelow(child)]);
  } catch {
    return [];
  }
}

const addToken = (zr: Installation, fields: object) =>
  zr.http('/v1/credentials/git', { method: 'PUT', body: JSON.stringify({ fields, force: true }) });
const withCredential = () => ['--profile', createProfile('repo: { credential: git }')];

test('a private repo is fetched, pushed to and rejoined, and its token is nowhere', async () => {
  const zr = new Installation();
  const { url: natsUrl } = await zr.externalNats();
  const bus = await Bus.connect(natsUrl);
  onTestFinished(() => bus.close());
  const remote = await startGitServer({ token: TOKEN });
  const url = remote.urlOf('acme/shop');
  const bare = remote.add('acme/shop', createRepo());

  let run = '';
  const denied: unknown[] = [];
  const look = 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; git config -l; tar c /repo "$HOME" 2>/dev/null';
  const turns: Turn[] = [];
  // Only a token's first letters are printed, since the whole would be masked.
  const script = inOrder(
    shell(`(${look}) | grep -ao 'gh[p]_\\|PAT[H]=' | sort -u`),
    write('a.txt', 'a'),
    say('Done.'),
    write('b.txt', 'b'),
    say('Done.'),
  );
  await zr.model(async (turn) => {
    turns.push(turn);
    denied.push(
      await bus.calls.once(secretsRpc.login, { run: await eventually(() => (expect(run).not.toBe(''), run)), url }),
    );
    return script(turn);
  });
  const server = await zr.serve();
  await addToken(zr, { access_token: TOKEN, host: remote.origin });

  const meanwhile: string[] = [];
  const services = new Set<string>();
  remote.before = async ({ method, service, token }) => {
    if (method !== 'POST' || token !== TOKEN) return;
    const processes = processesBelow(server.pid);
    if (processes.some((each) => each.includes('remote-http'))) services.add(service);
    meanwhile.push(...processes, ...tracesIn(Buffer.concat(filesIn(zr.home)), TOKEN));
    if (run) denied.push(await bus.calls.once(secretsRpc.login, { run, url: remote.urlOf('acme/other') }));
  };
  const command = zr.startRun(url, withCredential());
  run = await command.id();
  const { record, ...output } = await command.ended();
  expect(record.status).toBe('COMPLETED');
  const resumed = await zr.json(['run', 'resume', run, '--message', 'One more']);
  expect(git(bare, 'ls-tree', '--name-only', resumed.branch)).toBe('Makefile\na.txt\nb.txt');

  expect([...services]).toEqual(['fetch', 'push']);
  expect(new Set(denied.map((answer) => JSON.stringify(answer)))).toEqual(new Set(['{"kind":"denied"}']));
  expect(turns[1]?.latest).toMatch(/stdout ---\nPATH=\s*$/);
  const all = [turns, output, meanwhile, await zr.replay(run), await server.kill('SIGTERM')];
  expect(tracesIn(JSON.stringify(all), TOKEN)).toEqual([]);
});

test('a missing, wrong or read-only token is refused with its fix, before any model call', async () => {
  const zr = new Installation();
  await zr.model(inOrder());
  const remote = await startGitServer({ token: TOKEN });
  const elsewhere = await startGitServer({ token: TOKEN });
  for (const each of [remote, elsewhere]) each.add('acme/shop', createRepo());
  await zr.serve(['up'], { env: { GITHUB_TOKEN: ENV_TOKEN, GITHUB_API_URL: remote.origin } });
  const refusal = async (at: typeof remote, args: string[] = []) => {
    const { code, record } = await zr.run(at.urlOf('acme/shop'), args);
    expect([code, record.failure_label]).toEqual([2, 'repo_invalid']);
    return record.failure_message;
  };

  expect(await refusal(elsewhere)).toContain("name a credential of the vault in the profile's repo.credential");
  expect(elsewhere.requests.filter(({ authorization }) => authorization)).toEqual([]);
  expect(await refusal(remote)).toContain('The token of GITHUB_TOKEN is wrong or expired');
  expect(await refusal(remote, withCredential())).toContain(`zombiectl credential add git --host ${remote.origin}`);
  await addToken(zr, { token: TOKEN });
  remote.before = ({ service, token }, response) =>
    service === 'push' && token && response.writeHead(403, { 'content-type': 'text/plain' }).end(`${token} only reads`);
  expect(await refusal(remote, withCredential())).toMatch(
    /\[masked git.token\] only reads[^]*add git --data=@- --force/,
  );
});

test('secrets that a repo holds or prints are masked before they are cut or stored', async () => {
  const zr = new Installation();
  const turns: Turn[] = [];
  const calls = [
    call('read_file', { path: 'settings' }),
    write('settings', 'token=[masked git.token]\nport=2\n'),
    call('edit_file', { path: 'settings', old: 'port=1', new: 'port=2' }),
    shell('sh leak.sh'),
    // Over the size at which a message becomes a blob.
    shell('for n in 1 2 3 4 5 6 7 8; do head -c 81900 /dev/zero | tr "\\0" .; cat settings; done'),
  ].flatMap(({ calls }) => calls ?? []);
  const { apiKey } = await zr.model((turn) => (turns.push(turn), turn.step === 0 ? { calls } : say('Done.')));
  const remote = await startGitServer({ token: ENV_TOKEN });
  const settings = `token=${TOKEN}\nport=1\n`;
  const leak = [
    `sed 's/[a-z]/\\x1b[1m&\\x1b[0m/g' keys`,
    `head -c 20 settings; sleep 0.05; tail -c +21 settings`,
    `sed 's/[0-9]/&\\r/g' keys >&2; base64 settings`,
  ];
  const bare = remote.add(
    'acme/shop',
    createRepo({
      Makefile: makefile({ test: 'sh leak.sh' }),
      'AGENTS.md': `Log in with ${TOKEN}.`,
      'leak.sh': leak.join('\n'),
      keys: `${ENV_TOKEN} ${apiKey}\n`,
      settings,
    }),
  );
  const server = await zr.serve(['up'], { env: { GITHUB_TOKEN: ENV_TOKEN, GITHUB_API_URL: remote.origin } });
  await addToken(zr, { token: TOKEN });
  const { record, ...output } = await zr.run(remote.urlOf('acme/shop'), ['--setup', 'sh leak.sh']);

  expect(record.status).toBe('COMPLETED');
  expect(git(bare, 'show', `${record.branch}:settings`)).toBe(`token=${TOKEN}\nport=2`);
  const [read, written, , leaked] = turns[1]!.results;
  expect(read?.text).toBe('1\ttoken=[masked git.token]\n2\tport=1');
  expect(written).toEqual({ isError: true, text: expect.stringContaining('in place of a secret') });
  for (const text of [leaked?.text, JSON.stringify((await zr.replay(record.id)).of('gate_finished'))]) {
    expect(text?.match(/(?<=\[masked )[^\]]+/g)?.sort()).toEqual(
      ['env.ANTHROPIC_API_KEY', 'env.GITHUB_TOKEN', 'git.token'].flatMap((name) => [name, name]),
    );
  }

  const logs = [await zr.replay(record.id), await server.kill('SIGTERM')];
  // With no server, and so with no executor.
  const { stdout: patch } = await zr.cli(['run', 'diff', record.id]);
  expect(patch).toContain(' token=[masked git.token]\n-port=1\n+port=2');
  expect(() => execFileSync('git', ['apply', '--check'], { input: patch, stdio: 'pipe' })).toThrow(
    'Secrets are masked',
  );
  const stored = Buffer.concat(filesIn(zr.home));
  // The search would find a secret, since it finds what stands in its place.
  expect(stored.includes('Log in with [masked git.token].')).toBe(true);
  const sent = turns.map((turn) => ({ ...turn, headers: { ...turn.headers, authorization: 'its own key' } }));
  for (const content of [JSON.stringify([sent, output, logs, patch]), stored]) {
    expect(tracesIn(content, TOKEN, ENV_TOKEN, apiKey)).toEqual([]);
  }
});

test('a command that ends while the runtime stops is masked, and its result is kept', { tags: ['long'] }, async () => {
  const zr = new Installation();
  const turns: Turn[] = [];
  const script = inOrder(shell('sleep 1.31; cat settings'), write('a.txt', 'a'), say('Done.'));
  await zr.model((turn) => (turns.push(turn), script(turn)));
  const server = await zr.serve();
  await addToken(zr, { token: TOKEN });
  const command = zr.startRun(createRepo({ Makefile: makefile(), settings: TOKEN }));
  await eventually(() => expect(processesNaming('sleep 1.31')).not.toEqual([]));
  await server.kill('SIGTERM');
  expect((await command.ended()).record.status).toBe('COMPLETED');
  expect(turns[1]?.latest).toContain('[masked git.token]');
});
