import { posix } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { within, type HostFiles } from './disk';
import type { HostMachine } from './host';
import { hostMounts } from './mounts';
import { chooseRegistries } from './registries';
import { withoutCredentials } from './settings-files';
import { chooseToolchains } from './toolchains';

const HOME = '/home/ana';
const [PROGRAM, SECRET] = ['#!', 'hush'];
const expand = (text: string) => text.replaceAll('~', HOME);

/** A file whose text starts with "-> " is a link. */
function hostWith(tree: Record<string, string>, env: Record<string, string>, hidden: string[] = []): HostMachine {
  const files = new Map(Object.entries(tree).map(([path, text]) => [expand(path), text]));
  const under = (folder: string) => [...files.keys()].filter((path) => path !== folder && within(folder, path));
  const target = (path: string) => (files.get(path)?.startsWith('-> ') ? expand(files.get(path)!.slice(3)) : undefined);
  const follow = (path: string): string =>
    path.split('/').reduce((folder, name) => {
      const link = target(posix.join(folder, name));
      return link === undefined ? posix.join(folder, name) : follow(posix.resolve(folder, link));
    }, '/');
  const kind: HostFiles['kind'] = (path) => {
    const text = files.get(follow(path));
    if (text === undefined) return under(follow(path)).length > 0 ? 'folder' : undefined;
    return text.startsWith(PROGRAM) ? 'program' : 'file';
  };
  const disk: HostFiles = {
    kind,
    real: (path) => kind(path) && follow(path),
    list: (at) => [...new Set(under(follow(at)).map((path) => posix.relative(follow(at), path).split('/')[0]!))],
    link: (path) => target(posix.join(follow(posix.dirname(path)), posix.basename(path))),
    text: (path) => files.get(follow(path)),
    head: (path) => files.get(follow(path)),
  };
  const values = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value)]));
  return { env: values, home: HOME, hidden: hidden.map(expand), disk };
}

const MACHINE = {
  '/usr/bin/sh': PROGRAM,
  '/usr/etc/npmrc': SECRET,
  '/usr/local/bin/zig': '-> /opt/zig/zig',
  '/opt/zig/zig': PROGRAM,
  '/opt/jdk/bin/java': PROGRAM,
  '/opt/jdk/lib/jvm.cfg': '',
  '/opt/jdk/conf/security': '',
  '/opt/other/key': SECRET,
  '/etc/shadow': SECRET,
  '/etc/ssl/private/key': SECRET,
  '/etc/maven/settings.xml': SECRET,
  '~/.git/config': SECRET,
  '~/.npmrc': SECRET,
  '~/.claude.json': SECRET,
  '~/.claude/.credentials.json': SECRET,
  '~/.claude/bin/hook': PROGRAM,
  '~/.claude/local/claude': PROGRAM,
  '~/.codex': '-> /opt/agents/codex',
  '/opt/agents/codex/auth.json': SECRET,
  '/opt/agents/codex/packages/standalone/current/bin/codex': PROGRAM,
  '~/.local/bin/codex': '-> ~/.codex/packages/standalone/current/bin/codex',
  '~/.pi/agent/auth.json': SECRET,
  '~/.pi/agent/bin/pi': PROGRAM,
  '~/.ssh/id': SECRET,
  '~/lib/notes': SECRET,
  '~/Downloads/tax.pdf': SECRET,
  '~/bin/mine': PROGRAM,
  '~/bin/.env': SECRET,
  '~/bin/key': '-> ~/.ssh/id',
  '~/bin/shop': '-> ~/shop/bin/run',
  '~/.local/share/keyrings/login': SECRET,
  '~/.local/share/zombie/bin/vault': SECRET,
  '~/.local/bin/ruff': '-> ~/.local/share/uv/tools/ruff/bin/ruff',
  '~/.local/bin/mise': PROGRAM,
  '~/.local/lib/python3.12/site-packages/pytest.py': '',
  '~/.local/share/uv/tools/ruff/bin/ruff': PROGRAM,
  '~/.local/share/uv/python/3.12/bin/python': PROGRAM,
  '~/.local/share/uv/credentials/credentials.toml': SECRET,
  '~/.local/share/mise/shims/node': '-> ~/.local/bin/mise',
  '~/.local/share/mise/installs/node/22/bin/node': PROGRAM,
  '~/.local/share/mise/installs/node/22/etc/npmrc': SECRET,
  '~/.config/mise/config.toml': `[tools]\nnode = "22"\n[env]\nTOKEN = "${SECRET}"`,
  '~/.cargo/bin/cargo': PROGRAM,
  '~/.cargo/credentials.toml': SECRET,
  '~/.rustup/toolchains/stable/bin/rustc': PROGRAM,
  '~/.rustup/update-hashes/stable': '',
  '~/.pyenv/.git/config': SECRET,
  '~/.pyenv/shims/python': PROGRAM,
  '~/.pyenv/versions/3.12/bin/python': PROGRAM,
  '~/.pyenv/versions/3.12/pip.conf': SECRET,
  '~/.nvm/package.json': '',
  '~/.nvm/versions/node/v22/bin/node': PROGRAM,
  '~/.nvm/versions/node/v22/lib/node_modules/npm/cli.js': '',
  '~/.nvm/versions/node/v22/etc/npmrc': SECRET,
  '~/.asdf/shims/ruby': PROGRAM,
  '~/.asdf/installs/ruby/3/bin/ruby': PROGRAM,
  '~/go/bin/lint': PROGRAM,
  '~/go/src/private/main.go': SECRET,
  '~/sdk/go/bin/go': PROGRAM,
  '~/sdk/go/pkg/tool/compile': PROGRAM,
  '~/conda/bin/python': PROGRAM,
  '~/conda/conda-meta/history': '',
  '~/conda/.condarc': SECRET,
  '~/conda/envs/web/etc/npmrc': SECRET,
  '~/.fnm/v20/bin/node': PROGRAM,
  '~/.fnm/v20/include/node.h': '',
  '~/.fnm/v20/etc/npmrc': SECRET,
  '/run/user/1/fnm': '-> ~/.fnm/v20',
  '~/shop/package.json': SECRET,
  '~/shop/bin/run': `${PROGRAM} ${SECRET}`,
  '~/shop/lib/code': SECRET,
  '~/shop/.venv/pyvenv.cfg': SECRET,
  '~/shop/.venv/bin/python': `${PROGRAM} ${SECRET}`,
  '~/node_modules/.bin/tsc': `${PROGRAM} ${SECRET}`,
  '~/alias/bin': '-> ~',
};

/** The files that show inside, by their real paths. */
function shown(host: HostMachine) {
  const chosen = chooseToolchains(host);
  const mounts = hostMounts(host, chosen.paths, chosen.scriptFolders);
  const visible = Object.keys(MACHINE).filter((path) =>
    mounts.some((mount) => {
      if (mount.type !== 'read' || !within(mount.from, expand(path))) return false;
      const at = posix.join(mount.at, posix.relative(mount.from, expand(path)));
      return !mounts.some((cover) => cover !== mount && within(mount.at, cover.at) && within(cover.at, at));
    }),
  );
  return { ...chosen, visible };
}

describe('toolchains', () => {
  test.each([
    ['~/.pyenv/shims', '~/.pyenv/versions/3.12/bin/python', 'PYENV_ROOT'],
    ['~/.cargo/bin', '~/.rustup/toolchains/stable/bin/rustc', 'RUSTUP_HOME'],
    ['~/.cargo/bin', '~/.rustup/update-hashes/stable', 'RUSTUP_HOME'],
    ['~/.asdf/shims', '~/.asdf/installs/ruby/3/bin/ruby', 'ASDF_DATA_DIR'],
    ['~/.local/share/mise/shims', '~/.local/bin/mise', 'MISE_DATA_DIR'],
    ['~/.nvm/versions/node/v22/bin', '~/.nvm/versions/node/v22/lib/node_modules/npm/cli.js'],
    ['~/.local/bin', '~/.local/share/uv/python/3.12/bin/python'],
    ['~/.local/bin', '~/.local/lib/python3.12/site-packages/pytest.py'],
    ['~/bin', '~/bin/mine'],
    ['~/.claude/bin', '~/.claude/bin/hook'],
    ['~/go/bin', '~/go/bin/lint'],
    ['~/sdk/go/bin', '~/sdk/go/pkg/tool/compile'],
    ['~/conda/bin', '~/conda/conda-meta/history'],
    ['/opt/jdk/bin', '/opt/jdk/conf/security'],
    ['/opt/zig', '/opt/zig/zig'],
    ['/usr/local/bin', '/opt/zig/zig'],
    ['/run/user/1/fnm/bin', '~/.fnm/v20/include/node.h'],
  ])('%s stays on PATH and brings %s', (PATH, needed, variable = 'PATH') => {
    const { env, visible } = shown(hostWith(MACHINE, { PATH }));
    expect(env.PATH?.split(':')).toContain(expand(PATH));
    expect(visible).toContain(needed);
    expect(env).toHaveProperty(variable);
  });

  test('relative entries, projects and the home folder leave PATH', () => {
    const PATH = ':.:bin:~:~/.local:~/shop/bin:~/shop/.venv/bin:~/node_modules/.bin:~/Downloads:~/alias/bin:/:/absent';
    const { env, paths } = shown(hostWith(MACHINE, { PATH }));
    expect(paths).toEqual([]);
    expect(env.PATH?.replace(/\/sandbox[^:]*:/g, '')).toBe('/usr/bin:/bin');
  });

  test('no PATH and no root variable shows a secret', () => {
    const above = (path: string): string[] => (path === '/' ? [path] : [path, ...above(posix.dirname(path))]);
    const folder = fc.constantFrom(...new Set(Object.keys(MACHINE).flatMap((path) => above(expand(path)))));
    // A folder under /opt that is itself on PATH is shared on purpose.
    const entry = folder.filter((path) => path !== '/opt/other');
    // A manager's root is often a clone, so a project that is named as one is believed.
    const root = entry.filter((path) => path !== `${HOME}/shop`);
    const roots = fc.dictionary(fc.constantFrom('PYENV_ROOT', 'JAVA_HOME', 'CARGO_HOME', 'RUSTUP_HOME'), root);
    fc.assert(
      fc.property(fc.array(entry, { minLength: 4, maxLength: 12 }), roots, (entries, env) => {
        const host = hostWith(MACHINE, { ...env, PATH: entries.join(':') }, ['~/.local/share/zombie']);
        const { visible, homeFiles } = shown(host);
        expect(
          visible.filter((path) => host.disk.text(expand(path))?.includes(SECRET) && !host.disk.link(expand(path))),
        ).toEqual([]);
        expect(JSON.stringify(homeFiles)).not.toContain(SECRET);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('registries', () => {
  test('addresses and certificates are kept, and credentials are not', () => {
    const url = `https://ana:${SECRET}@repo.example`;
    const chosen = chooseRegistries(
      hostWith(
        {
          '~/.npmrc': `registry = "${url}/npm/"\r\n@acme:registry=${url}/a\r\n_auth=${SECRET}\r\nkey=${SECRET}\r\ncafile=${HOME}/ca.pem`,
          '~/.yarnrc': `registry "${url}/yarn"\n"//repo.example/:_authToken" "${SECRET}"`,
          '~/.yarnrc.yml': `npmRegistryServer: ${url}/berry\nnpmAuthToken: ${SECRET}`,
          '~/.config/pip/pip.conf': `[global]\nindex-url = ${url}/pip\nextra-index-url =\n  ${url}/more\nclient-cert = /${SECRET}`,
          '~/.config/uv/uv.toml': `[[index]]\nurl = "${url}/uv"\n[pip]\npassword = "${SECRET}"`,
          '~/.config/go/env': `GOPROXY=${url}/go,${url}/go2|direct\nGOAUTH=${SECRET}`,
          '~/.cargo/config.toml': `[registries.acme]\nindex = "sparse+${url}/cargo/"\ntoken = "${SECRET}"`,
          '~/.m2/settings.xml': `<settings><servers><server><password>${SECRET}</password></server></servers>
            <mirrors><mirror>\n<url>${url}/maven</url></mirror></mirrors><profiles><profile><properties><url>${SECRET}</url></properties>
            <repositories><repository><url>${url}/releases</url></repository></repositories></profile></profiles></settings>`,
          '~/ca.pem': '',
        },
        { PIP_INDEX_URL: `${url}/env?token=${SECRET}`, https_proxy: url, NPM_TOKEN: SECRET, npm_config__auth: SECRET },
      ),
    );
    const all = JSON.stringify(chosen);
    expect(all).not.toContain(SECRET);
    for (const path of [
      'npm',
      'a',
      'yarn',
      'berry',
      'pip',
      'more',
      'uv',
      'go',
      'go2',
      'cargo',
      'maven',
      'releases',
      'env',
    ]) {
      expect(all).toContain(`https://repo.example/${path}`);
    }
    expect(chosen.paths).toEqual([`${HOME}/ca.pem`]);
    expect(chosen.proxyEnv).toEqual({ https_proxy: 'https://repo.example' });
    expect(chosen.env).not.toHaveProperty('https_proxy');
  });

  test('a broken settings file is left out', () => {
    expect(chooseRegistries(hostWith({ '~/.cargo/config.toml': '[' }, {})).homeFiles['.cargo/config.toml']).toBe('');
  });

  test('a password goes, whatever it holds, and the address stays', () => {
    const password = fc.string({ unit: fc.constantFrom(...'ab1@:?#%,|+='), minLength: 1 }).map((text) => `p${text}q`);
    const address = fc.constantFrom('repo.example', 'repo.example:8080/a/b', '[::1]:3128');
    fc.assert(
      fc.property(fc.constantFrom('https://', 'sparse+http://', ''), password, address, (scheme, word, rest) => {
        expect(withoutCredentials(`${scheme}ana:${word}@${rest}`)).toBe(scheme + rest);
      }),
      { seed: 1, numRuns: 500 },
    );
    for (const same of ['https://repo.example/feed@Local/npm/', '/opt/node@22/ca.pem', 'localhost,.example']) {
      expect(withoutCredentials(same)).toBe(same);
    }
    expect(withoutCredentials('https://ana:a/b@repo.example/npm')).toBe('https://repo.example/npm');
    expect(withoutCredentials('https://token@repo.example/@acme')).toBe('https://repo.example/@acme');
  });
});
