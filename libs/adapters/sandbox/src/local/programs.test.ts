import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { configWith, sandboxWith, sh, tempFolder, writeFiles } from '../test-support';

type Tree = Record<string, string>;

const SECRET = 'hush';
const [RUNS, FAILS] = ['#!/bin/sh\necho works', '#!/bin/sh\nexit 9'];
const PRIVATE = [
  ...['.claude.json', '.claude/.credentials.json', '.claude/projects/a.jsonl', '.codex/auth.json', '.npmrc'],
  ...[
    '.pi/agent/auth.json',
    'shop/package.json',
    'shop/.npmrc',
    'shop/node_modules/.cache/app.js',
    'shop/lib/index.js',
  ],
  ...['Downloads/tax.pdf', 'Downloads/codex-notes.txt', 'zombie/vault', '.volta/tools/image/node/22.1.0/etc/npmrc'],
];

/** A home folder with these files and the user's private ones. A file whose text starts with "-> " is a link. */
function homeWith(tree: Tree, PATH: string) {
  const home = tempFolder();
  const expand = (text: string) => text.replaceAll('~', home);
  writeFiles(home, Object.fromEntries(PRIVATE.map((name) => [name, SECRET])));
  for (const [name, text] of Object.entries(tree)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    if (text.startsWith('-> ')) symlinkSync(expand(text.slice(3)), join(home, name));
    else writeFiles(home, { [name]: expand(text) });
  }
  const hostEnv = { HOME: home, PATH: `${expand(PATH)}:${dirname(process.execPath)}` };
  return { home, expand, sandbox: sandboxWith(hostEnv, [join(home, 'zombie')]) };
}

const under = (folder: string, tree: Tree): Tree =>
  Object.fromEntries(Object.entries(tree).map(([name, text]) => [join(folder, name), text]));

/** A Node script that needs `words`, which needs `letters`. */
const agent = (modules: string, words = modules, letters = modules): Tree => ({
  [`${modules}/@a/agent/package.json`]: '{"dependencies":{"words":"1"},"peerDependencies":{"shop":"1","absent":"1"}}',
  [`${modules}/@a/agent/bin/cli.js`]: "#!/usr/bin/env node\nconsole.log(require('words'))",
  [`${words}/words/package.json`]: '{"dependencies":{"letters":"1","@a/agent":"1"}}',
  [`${words}/words/index.js`]: "module.exports = require('letters')",
  [`${letters}/letters/index.js`]: "module.exports = 'works'",
});
const CLI = '@a/agent/bin/cli.js';
const prefix = (at: string) =>
  under(at, {
    ...agent('lib/node_modules', 'lib/node_modules/@a/agent/node_modules'),
    'bin/agent': `-> ../lib/node_modules/${CLI}`,
  });
const store = (at: string) =>
  under(at, {
    ...agent('a@1/node_modules', 'w@1/node_modules', 'l@1/node_modules'),
    'a@1/node_modules/words': '-> ../../w@1/node_modules/words',
    'w@1/node_modules/letters': '-> ../../l@1/node_modules/letters',
  });
const claude = (modules: string) =>
  under(modules, {
    '@anthropic-ai/claude-code/bin/claude.exe': FAILS,
    [`@anthropic-ai/claude-code-linux-${process.arch}/claude`]: RUNS,
    '.bin/claude': '-> ../@anthropic-ai/claude-code/bin/claude.exe',
  });
const CODEX = {
  'codex-package.json': '{}',
  'bin/codex': '#!/bin/sh\n"$0-host"',
  'bin/codex-host': '#!/bin/sh\n"${0%/*}/../codex-path/rg"',
  'codex-path/rg': RUNS,
};
const VENDOR = `vendor/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-unknown-linux-musl`;
const PNPM = '.local/share/pnpm';

test.each<[string, string, string, Tree]>([
  ['a global npm prefix', '~/.npm-global/bin', 'agent', prefix('.npm-global')],
  ['nvm', '~/.nvm/versions/node/v22/bin', 'agent', prefix('.nvm/versions/node/v22')],
  ['a prefix behind a link', '~/current/bin', 'agent', { ...prefix('.fnm/v22'), current: '-> ~/.fnm/v22' }],
  [
    "nodenv, in the user's default version",
    '~/.nodenv/shims',
    'agent',
    {
      ...prefix('.nodenv/versions/20.1.0'),
      ...under('.nodenv', { 'shims/agent': FAILS, version: '20.1.0\n', 'versions/22.1.0/bin/agent': FAILS }),
    },
  ],
  [
    'asdf, in the newest version',
    '~/.asdf/shims',
    'agent',
    {
      ...prefix('.asdf/installs/nodejs/22.10.0'),
      ...under('.asdf', { 'shims/agent': FAILS, 'installs/nodejs/22.9.0/bin/agent': FAILS }),
    },
  ],
  [
    'Volta',
    '~/.volta/bin',
    'agent',
    {
      ...prefix('.volta/tools/image/packages/@a/agent'),
      '.volta/bin/volta-shim': FAILS,
      '.volta/bin/agent': '-> volta-shim',
    },
  ],
  [
    "a project's node_modules",
    '~/shop/node_modules/.bin',
    'agent',
    under('shop/node_modules', { ...agent('.'), '.bin/agent': `-> ../${CLI}`, shop: '-> ../lib' }),
  ],
  [
    'pnpm',
    `~/${PNPM}`,
    'agent',
    {
      ...store(`${PNPM}/global/5/.pnpm`),
      [`${PNPM}/agent`]: `#!/bin/sh\nexec node  "$basedir/global/5/.pnpm/a@1/node_modules/${CLI}" "$@"`,
    },
  ],
  [
    'pnpm in a project',
    '~/shop/node_modules/.bin',
    'agent',
    under('shop/node_modules', {
      ...store('.pnpm'),
      '@a/agent': '-> ../.pnpm/a@1/node_modules/@a/agent',
      absent: '-> .pnpm/l@1/node_modules/letters',
      '.bin/agent': `#!/bin/sh\n"$basedir/../${CLI}"   "$@"`,
    }),
  ],
  [
    'Bun',
    '~/.bun/bin',
    'agent',
    under('.bun', { ...agent('install/global/node_modules'), 'bin/agent': `-> ../install/global/node_modules/${CLI}` }),
  ],
  [
    'Yarn',
    '~/.yarn/bin',
    'agent',
    {
      ...under('.config/yarn/global/node_modules', { ...agent('.'), '.bin/agent': `-> ../${CLI}` }),
      '.yarn/bin/agent': '-> ~/.config/yarn/global/node_modules/.bin/agent',
    },
  ],
  [
    "Homebrew's formula",
    '',
    '~/brew/bin/agent',
    under('brew', {
      'bin/agent': '-> ../Cellar/agent/1/bin/agent',
      'Cellar/agent/1/bin/agent': '#!/bin/bash\nWORD=works exec "~/brew/Cellar/agent/1/libexec/agent"  "$@"',
      'Cellar/agent/1/libexec/agent': '#!/bin/sh\n. "${0%/*}/../share/say"',
      'Cellar/agent/1/share/say': 'echo $WORD',
    }),
  ],
  [
    "Homebrew's cask",
    '~/brew/bin',
    'codex',
    { ...under('brew/Caskroom/codex/1', CODEX), 'brew/bin/codex': '-> ../Caskroom/codex/1/bin/codex' },
  ],
  [
    "Claude Code's installer",
    '~/.local/bin',
    'claude',
    { '.local/share/claude/versions/2.1.0': RUNS, '.local/bin/claude': '-> ~/.local/share/claude/versions/2.1.0' },
  ],
  [
    "Claude Code's old folder",
    '~/.claude/local:~/.claude',
    'claude',
    {
      ...claude('.claude/local/node_modules'),
      '.claude/local/claude': '#!/bin/bash\nexec "~/.claude/local/node_modules/.bin/claude" "$@"',
    },
  ],
  ['Claude Code with no install script', '~/tools/node_modules/.bin', 'claude', claude('tools/node_modules')],
  [
    "Codex's installer",
    '~/.local/bin:~/.codex',
    'codex',
    {
      ...under('.codex/packages/standalone/releases/1', CODEX),
      '.codex/packages/standalone/current': '-> releases/1',
      '.local/bin/codex': '-> ~/.codex/packages/standalone/current/bin/codex',
    },
  ],
  [
    'Codex from npm',
    '~/tools/node_modules/.bin',
    'codex',
    under('tools/node_modules', {
      ...under(`@openai/codex-linux-${process.arch}/${VENDOR}`, CODEX),
      '@openai/codex/bin/codex.js': FAILS,
      '.bin/codex': '-> ../@openai/codex/bin/codex.js',
    }),
  ],
  [
    "pi's installer",
    '~/.pi/agent/bin',
    'pi',
    under('.pi/agent', {
      ...under('install/releases/1.0.0/node_modules', { ...agent('.'), '.bin/pi': `-> ../${CLI}` }),
      'install/current-version': '1.0.0\n',
      'bin/pi': FAILS,
    }),
  ],
  [
    'a binary among other files',
    '~/Downloads',
    'codex',
    { 'Downloads/codex': CODEX['bin/codex'], 'Downloads/codex-host': RUNS },
  ],
  [
    "the user's own wrapper",
    '~/bin',
    'agent',
    {
      'bin/agent': '#!/bin/sh\nexec ~/Downloads/latest "$@"',
      'Downloads/latest': '-> agent-2',
      'Downloads/agent-2': RUNS,
    },
  ],
])('a program from %s runs inside, and nothing private shows', async (_, PATH, name, tree) => {
  const { home, expand, sandbox } = homeWith(tree, PATH);
  const { path, readOnly, interpreter = '' } = sandbox.locate!(expand(name))!;
  const script = `${interpreter} ${path}; grep -Rls ${SECRET} ${home}`;
  expect(await sh({ ...configWith(), readOnly }, script, { inside: sandbox })).toMatchObject({
    stdout: 'works\n',
    stderr: '',
  });
});

test('a Node script comes with the Node that it was installed with', () => {
  const tree = { ...prefix('.nodenv/versions/22'), '.nodenv/versions/22/bin/node': RUNS, '.nodenv/shims/agent': FAILS };
  const { sandbox, expand } = homeWith(tree, '~/.nodenv/shims');
  expect(sandbox.locate!('agent')?.interpreter).toBe(expand('~/.nodenv/versions/22/bin/node'));
});

test.each(['absent', 'notes', 'bin/agent', 'hidden', '~/zombie/agent', '~/.claude', 'stale', 'loop', ''])(
  '"%s" is not found',
  (name) => {
    const tree = {
      ...{ 'bin/agent': RUNS, 'bin/notes': 'text', 'bin/hidden': '-> ~/zombie/agent', 'bin/loop': '-> loop' },
      ...{ 'zombie/agent': RUNS, '.asdf/shims/stale': FAILS },
    };
    const { sandbox, expand } = homeWith(tree, '~:~/bin:~/.asdf/shims');
    expect(sandbox.locate!(expand(name))).toBeUndefined();
  },
);
