import { posix } from 'node:path';
import { viewOf } from '../folders';
import { remembering, type RepoFiles } from '../repo-files';
import { oneOf } from '../toolchain';
import { TOOLCHAINS } from '../toolchains';
import { merged, NOTHING, skip, unknown, type Reader, type Reading, type Skipped } from './reading';
import { afterOptions, unquoted, type Command } from './shell';
import { readTask } from './tasks';

const MAX_COMMANDS = 5000;
const MAX_DEPTH = 12;

const HARMLESS = oneOf`echo printf true : set exit ls pwd cat which type date uname nproc sleep tee printenv df free`;
const ASKS =
  /^((\S+ ){1,3}(--version|-?version|--help)|(node|p?npm|yarn|ruby|make) -v)$|^(go|p?npm|yarn|git|poetry|uv|bundle) (env|list|ls|info|show|config|cache|status)( |$)/;
const LAUNCHER = oneOf`cross-env env xvfb-run nice`;

/** Each pattern is tried on a command's words, also past a launcher such as npx. */
const BARS: [Skipped['kind'], string, RegExp][] = [
  [
    'publishes',
    'it publishes',
    /^((?!rm |mkdir |cp )\S+ (publish|deploy|upload|push)( |$)|(pnpm|lerna|changeset) .*publish( |$)|(semantic-release|release-it|goreleaser|gh-pages|gh|aws|gcloud|az|kubectl|helm|terraform|vercel|netlify|pkg-pr-new|chromatic|scp|ssh)( |$))/,
  ],
  ['publishes', 'it uploads results', /^(\S*\/)?(codecov|coveralls|goveralls|codeclimate\S*|sonar-scanner|snyk)( |$)/],
  ['cannot run', 'it needs root', /^(sudo|apt|apt-get|apk|dnf|yum|brew)( |$)/],
  ['cannot run', 'it needs Docker', /^(docker|docker-compose|podman)( |$)/],
  [
    'cannot run',
    'it needs a browser',
    /^(playwright|cypress|karma|wdio|testcafe|web-test-runner|wtr|zuul|airtap|playwright-test)( |$)| (karma start|playwright test|cypress run)|^ng (test|e2e)|^vitest .*--browser(?!\S*false)/,
  ],
  [
    'cannot run',
    'it needs the network',
    /^(curl|wget|(python[\d.]* -m|uv|flit|poetry) build|govulncheck|pip-audit|template-oss-check|git (clone|fetch|pull|ls-remote|submodule)|\S+ (audit|outdated|dlx))( |$)/,
  ],
  ['cannot run', 'it never ends', /^(nodemon |.* --watch(All)?( |$))/],
  ['cannot run', 'it checks only a part', / (--affected|--changed|--onlyChanged|--since|--shard)([ =]|$)/],
  ['replaced', 'the gate pre-commit runs the hooks', /^(pre[-_]commit|prek|lint-staged|lefthook) (run|--)/],
];

function barred(command: Command): Reading | undefined {
  const line = command.words.map(unquoted).join(' ');
  const bare = line.replace(/^(npx|bunx|uvx|(pnpm|yarn)( exec)?|(uv|poetry|pipx) run|python[\d.]* -m) (-\S+ )*/, '');
  const bar = BARS.find(([, , pattern]) => pattern.test(line) || pattern.test(bare));
  return bar && skip(command, bar[0], bar[1]);
}

/** Tells what commands are, and follows them into the repo's own scripts. It reads files and runs nothing. */
export function readerOf(files: RepoFiles): Reader {
  const repo = remembering(files);
  const views = new Map<string, RepoFiles>();
  const at = (folder: string): RepoFiles => {
    const view = views.get(folder) ?? viewOf(repo, folder);
    views.set(folder, view);
    return view;
  };
  let left = MAX_COMMANDS;

  const within = (keys: readonly string[]): Reader => {
    const reader: Reader = {
      repo,
      at,
      isInside: keys.length > 0,
      async read(command) {
        const [first = '', ...rest] = command.words;
        const program = posix.basename(unquoted(first));
        if (left-- < 0 || keys.length > MAX_DEPTH) return skip(command, 'cannot run', 'there is too much to follow');
        if (HARMLESS.test(first) || ASKS.test(command.words.join(' '))) return NOTHING;
        if (LAUNCHER.test(program)) return reader.read(launched(command, rest));
        let reading = barred(command) ?? (await readTask(command, reader));
        for (const toolchain of TOOLCHAINS) reading ??= await toolchain.read?.(command, reader);
        reading ??= unknown(command);
        return command.isIgnored ? ignored(command, reading) : reading;
      },
      async readInside(key, commands) {
        const [inner, all] = [within([...keys, key]), [] as Reading[]];
        for (const command of keys.includes(key) ? [] : commands) all.push(await inner.read(command));
        return merged(...all);
      },
    };
    return reader;
  };
  return within([]);
}

/** What cannot fail checks nothing. A script that ignores its tests would pass whatever the agent did. */
const ignored = (command: Command, { checks, needs, skipped }: Reading): Reading =>
  merged(
    { needs, skipped: skipped.filter(({ kind }) => kind === 'publishes') },
    checks.some(({ role }) => role === 'test') ? skip(command, 'cannot run', 'its failure is ignored') : {},
  );

function launched(command: Command, rest: string[]): Command {
  const [words, env] = [afterOptions(rest, /^-[nsu]$/), { ...command.env }];
  for (let set; (set = /^(\w+)=(.*)$/s.exec(unquoted(words[0] ?? ''))); words.shift()) env[set[1] ?? ''] = set[2] ?? '';
  return { ...command, words, env };
}
