// What it costs to watch idle repos: GitHub's requests and rate limit, and model calls, in an hour's worth of looks.
import { mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, say, startScriptedModel } from '@zombie/scripted-model';
import { git, makefile, writeFiles } from '../support/repo';
import { startSite } from '../support/site';
import { rounded, send } from './support/load.mjs';
import { cpuMs, launch, newFolder } from './support/processes.mjs';

const [REPOS, ISSUES, PULLS] = [50, 5, 5];
/** The default is one look a minute. Here they come faster, and are counted. */
const LOOKS = 60;

const folder = newFolder();
const source = join(folder, 'source');
mkdirSync(source);
writeFiles(source, { Makefile: makefile() });
for (const args of [
  ['init', '-b', 'main'],
  ['add', '.'],
  ['commit', '-m', 'Start'],
])
  git(source, ...args);

const site = await startSite('github');
const repos = [];
while (repos.length < REPOS) repos.push(await site.addRepo(source));
for (const repo of repos)
  for (let count = 0; count < ISSUES; count++) await repo.openIssue('sam', 'An old issue', 'Text.');

const model = await startScriptedModel({
  script: ({ step }) => (step === 0 ? call('write_file', { path: 'work.txt', content: 'done\n' }) : say('Done.')),
});
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const env = {
  ...{ PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: join(folder, 'data'), ...site.env, GITHUB_TOKEN: site.token },
  ...{ ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url },
};
const ports = ['--http-port', '0', '--grpc-port', '0', '--nats-port', '0'];
const server = launch(
  folder,
  [process.execPath, resolve(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js'), 'up', ...ports],
  { env },
);

const looks = () => site.requests.filter(({ route }) => route === 'GET /issues').length / REPOS;
const counts = () => ({ ...site.hub!.usage, looks: looks(), calls: model.exchanges.length, cpu: cpuMs([server.pid]) });

async function anHour() {
  for (const settled = looks() + 8; looks() < settled;) await sleep(100);
  const before = counts();
  while (looks() < before.looks + LOOKS) await sleep(100);
  const after = counts();
  return {
    requests: after.requests - before.requests,
    'counted by GitHub': after.used - before.used,
    'share of the limit': rounded((after.used - before.used) / after.limit, 3),
    'model calls': after.calls - before.calls,
    'processor time, s': rounded((after.cpu - before.cpu) / 1000, 1),
  };
}

try {
  await server.firstLine();
  const { api_url, token } = JSON.parse(readFileSync(join(env.ZOMBIE_HOME, 'connection.json'), 'utf8'));
  const triggers = [{ type: 'github', repos: repos.map(({ url }) => url), poll: '1s' }];
  const settings = { triggers, tools: ['write_file'], concurrency: PULLS, budget: { daily_dollars: 10 } };
  const bundle = {
    skill: '---\nname: mate\ndescription: Works on issues.\nversion: 1.0.0\n---\nDo the task.',
    trigger: `---\nname: mate\nx-usezombie: ${JSON.stringify(settings)}\n---`,
  };
  await send('POST', `${api_url}/v1/zombies`, bundle, { authorization: `Bearer ${token}` });
  const rows = { [`${REPOS} idle repos`]: await anHour() };

  for (const repo of repos.slice(0, PULLS)) await repo.label('ana', 1, 'mate');
  for (const repo of repos.slice(0, PULLS)) while ((await repo.comments(1)).length < 2) await sleep(200);
  rows[`The same, with ${PULLS} open pull requests of its own`] = await anHour();
  console.log(
    `${LOOKS} looks at each repo, which is an hour at the default interval. The limit is ${site.hub!.usage.limit}.`,
  );
  console.table(rows);
} finally {
  await Promise.all([server.stop(), model.close()]);
  await site.close();
}
