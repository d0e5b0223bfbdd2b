// What a run on a new commit costs once the repo has had one, beside the same edit and gates by hand.
// CLONES names the repos, which are only read. Their set-up and gates also run outside any sandbox, so trust them.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { removeFolder } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import { kindOf } from '@zombie/judges';
import { HOME as SANDBOX_HOME, quote } from '@zombie/sandbox';
import { call, say, startScriptedModel } from '@zombie/scripted-model';
import { hostOf } from '../../libs/adapters/sandbox/src/local/host';
import { chooseRegistries } from '../../libs/adapters/sandbox/src/local/registries';
import { chooseToolchains } from '../../libs/adapters/sandbox/src/local/toolchains';
import { writeFiles } from '../support/repo';

const clones = process.env.CLONES?.split(/\s+/).filter(Boolean) ?? [];
const ROUNDS = Number(process.env.ROUNDS ?? 5);
const PAUSE_MS = 3000;

const scratch = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const program = resolve(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
const host = hostOf(process.env, []);
const [registries, toolchains] = [chooseRegistries(host), chooseToolchains(host)];

let edit = '';
const model = await startScriptedModel({
  script: ({ step }) => (step === 0 ? call('shell', { command: edit }) : say('Done.')),
});
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const env = {
  ...{ ...registries.env, ...toolchains.env, PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: join(scratch, 'data') },
  ...{ ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url },
};
const identity = { GIT_AUTHOR_NAME: 'Bench', GIT_COMMITTER_NAME: 'Bench', EMAIL: 'bench@localhost' };

const sh = (cwd: string, script: string, more = {}) =>
  execFileSync('bash', ['-ec', script], {
    cwd,
    env: { PATH, ...identity, ...more },
    stdio: 'pipe',
    maxBuffer: 2 ** 30,
  });
const median = (samples: number[]) => samples.toSorted((a, b) => a - b)[samples.length >> 1]!;
const storeKb = () => parseInt(sh(scratch, 'du -sk --apparent-size data/nats').toString());
const commentIn = (file: string, words: string) =>
  `sed -i '1i ${file.endsWith('.py') ? '#' : '//'} ${words}.\\n' ${quote(file)}`;

async function timed(work: () => unknown) {
  // The last run's clearing away is over by then.
  await sleep(PAUSE_MS);
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function zombiectl(...args: string[]) {
  const child = spawn(process.execPath, [program, ...args, '--json'], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error(`zombiectl ${args.join(' ')} failed:\n${stderr}`);
  if (process.env.VERBOSE) console.error(stderr);
  return stdout;
}

/** A clone with a home folder of its own, which has the machine's registry settings and no cache. */
function byHand(folder: string, repo: string, plan: Plan) {
  const [clone, home] = [join(folder, 'repo'), join(folder, 'home')];
  writeFiles(home, { ...registries.homeFiles, ...toolchains.homeFiles });
  const path = toolchains.env.PATH?.replaceAll(SANDBOX_HOME, home);
  const own = {
    ...registries.env,
    ...toolchains.env,
    PATH: path,
    HOME: home,
    CI: 'true',
    LANG: 'C.UTF-8',
    ...plan.env,
  };
  sh(folder, `git clone -q --no-local ${quote(repo)} repo`);
  sh(clone, plan.setup ?? '', own);
  return (change: string) =>
    [change, ...plan.gates.map(({ command }) => command)].forEach((step) => sh(clone, step, own));
}

async function measure(source: string) {
  const folder = mkdtempSync(join(scratch, 'case-'));
  const repo = join(folder, 'repo');
  sh(folder, `git clone -q ${quote(resolve(source))} repo`);
  const files = sh(repo, 'git ls-files').toString().split('\n');
  const largest = (wanted: (path: string) => boolean) =>
    files
      .filter((path) => /\.([cm]?[jt]s|py|go|rs|java|c)$/.test(path) && !/^(docs?|examples?|bench\w*|bin)\//.test(path))
      .filter(wanted)
      .sort((a, b) => statSync(join(repo, b)).size - statSync(join(repo, a)).size);
  const [edited = '', committed = edited] = largest((path) => !kindOf(path));
  const [test = edited] = largest((path) => kindOf(path) === 'test');
  const run = () => zombiectl('run', 'Add a comment.', '--repo', repo);

  edit = commentIn(edited, 'First');
  let id = '';
  const first = await timed(async () => (id = JSON.parse(await run()).id));
  const log = (await zombiectl('replay', id)).trim().split('\n');
  const { plan } = log.map((line) => JSON.parse(line)).find(({ type }) => type === 'repo_inspected').data;
  let gates: ReturnType<typeof byHand>;
  const fresh = await timed(() => (gates = byHand(join(folder, 'hand'), repo, plan))(edit));

  const rounds = async (changed: string) => {
    const samples = [];
    for (let round = 0; round < ROUNDS; round++) {
      sh(repo, `${commentIn(changed, `Commit ${round}`)}; git commit -qam ${round}`);
      sh(join(folder, 'hand/repo'), 'git checkout -q .; git pull -q');
      edit = commentIn(edited, `Edit ${round}`);
      const [before, hand] = [storeKb(), await timed(() => gates(edit))];
      samples.push({ hand, run: await timed(run), kb: storeKb() - before });
    }
    return Object.fromEntries(
      (['hand', 'run', 'kb'] as const).map((key) => [key, median(samples.map((it) => it[key]))]),
    );
  };
  const [usual, withTest] = [await rounds(committed), await rounds(test)];
  const s = (seconds = 0) => `${seconds.toFixed(1)} s`;
  const toGoal = ({ run = 0, hand = 0 }) => `${s(run)} (${(run / (1.25 * hand + 1)).toFixed(2)})`;
  await removeFolder(folder);
  return {
    '': `${basename(resolve(source))} at ${sh(source, 'git rev-parse --short HEAD').toString().trim()}`,
    'By hand: fresh clone, install and gates': s(fresh),
    'By hand: edit and gates in a warm clone': s(usual.hand),
    'First run': s(first),
    'Second run (to 1.25 × warm + 1 s)': toGoal(usual),
    'Second run, to the fresh clone': (usual.run! / fresh).toFixed(2),
    'Added to the store': `${usual.kb} KB`,
    'Second run, if the commit changed a test': toGoal(withTest),
  };
}

const ports = ['--http-port', '0', '--grpc-port', '0', '--nats-port', '0'];
const server = spawn(process.execPath, [program, 'up', ...ports], { env, stdio: ['ignore', 'pipe', 'ignore'] });
try {
  await once(server.stdout, 'data');
  const columns: Record<string, string>[] = [];
  for (const clone of clones) columns.push(await measure(clone));
  if (clones.length === 0) console.log('Name the repos to measure in CLONES.');
  for (const row of Object.keys(columns[0] ?? {})) {
    console.log(`| ${[row, ...columns.map((column) => column[row])].join(' | ')} |`);
    if (!row) console.log(`|${' --- |'.repeat(columns.length + 1)}`);
  }
} finally {
  server.kill();
  await Promise.all([once(server, 'exit'), model.close()]);
  await removeFolder(scratch);
}
