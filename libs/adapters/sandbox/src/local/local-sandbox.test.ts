import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configWith, sandboxWith, sh, tempFolder, writeFiles } from '../test-support';

// What both sandboxes do is in ../contract.test.ts.

test('Node, which reserves far more than it uses, runs beneath a small memory limit', async () => {
  const script = `node -e 'globalThis.b = Buffer.alloc(80 << 20, 1); setTimeout(() => {}, 300)'`;
  expect((await sh({ ...configWith(), memoryBytes: 200 * 2 ** 20 }, script)).exitCode).toBe(0);
});

test('threads count as processes', async () => {
  expect((await sh({ ...configWith(), pids: 6 }, `node -e 'setTimeout(() => {}, 60000)'`)).stopped).toBe('pids');
});

test.each([{ image: 'node:22' }, { cpus: 1 }])('%o is refused, not ignored', async (setting) => {
  await expect(sh({ ...configWith(), ...setting }, 'true')).rejects.toThrow(
    `cannot apply sandbox.${Object.keys(setting)[0]}. Set ZOMBIE_SANDBOX=docker`,
  );
});

describe('out of reach', () => {
  test('the data folder and credentials beneath a toolchain that works', async () => {
    const home = tempFolder();
    const node = '.nvm/versions/node/v22';
    writeFiles(home, {
      [`${node}/bin/tool`]: '#!/bin/sh\necho tool ran',
      [`${node}/etc/npmrc`]: '_authToken=hush',
      [`${node}/data/vault`]: 'hush',
      'bin/mine': '#!/bin/sh\necho mine ran',
      'bin/.env': 'hush',
      '.npmrc': 'registry=https://ana:hush@npm.example/\n//npm.example/:_authToken=hush',
    });
    const data = join(home, node, 'data');
    symlinkSync(data, join(home, 'alias'));
    const env = {
      HOME: home,
      PATH: `${home}/${node}/bin:${home}/bin:${home}`,
      HTTPS_PROXY: 'http://a:hush@proxy.example',
    };
    const [inside, config] = [sandboxWith(env, [join(home, 'alias')]), configWith({}, join(data, 'run'))];
    const script = `tool; mine; git log --format=%s; grep ^registry ~/.npmrc; echo "[$HTTPS_PROXY]"; grep -rl hush ${home} ~`;
    const same = 'tool ran\nmine ran\nBase\nregistry=https://npm.example/\n';
    expect((await sh(config, script, { inside })).stdout).toBe(`${same}[]\n`);
    expect((await sh(config, script, { inside, network: 'host' })).stdout).toMatch(/\[http:\/\/proxy.example\]\n$/);
  });

  test('a file that a link in the home folder names, for the settings written there', async () => {
    const [config, outside] = [configWith(), tempFolder()];
    writeFiles(outside, { '.npmrc': 'registry=https://npm.example/' });
    symlinkSync(join(outside, 'made'), join(config.home, '.npmrc'));
    expect((await sh(config, 'true', { inside: sandboxWith({ HOME: outside }) })).exitCode).toBe(0);
    expect(existsSync(join(outside, 'made'))).toBe(false);
  });
});

test("a kept $HOME follows the machine's settings, and has a command's own changes until those change", async () => {
  const config = configWith();
  const withNpmrc = async (text: string, script = '') => {
    const HOME = tempFolder();
    writeFiles(HOME, { '.npmrc': text });
    const inside = sandboxWith({ HOME });
    return (await sh(config, `grep -s test ~/.npmrc; ${script}`, { inside })).stdout;
  };
  expect(await withNpmrc('registry=https://a.test', 'echo own=test >> ~/.npmrc')).toBe('registry=https://a.test\n');
  expect(await withNpmrc('registry=https://a.test')).toBe('registry=https://a.test\nown=test\n');
  expect(await withNpmrc('registry=https://b.test')).toBe('registry=https://b.test\n');
  expect(await withNpmrc('')).toBe('');
});

test('a pinned version that the machine has comes first, and no manager is left to refuse one that it lacks', async () => {
  const HOME = tempFolder();
  const says = (text: string) => `#!/bin/sh\necho ${text}`;
  writeFiles(HOME, {
    '.nvm/versions/node/v22.1.0/bin/node': says('node 22'),
    '.sdkman/candidates/java/8-tem/bin/javac': says('javac 8'),
    '.sdkman/candidates/java/8-tem/release': 'JAVA_VERSION="1.8.0_392"',
    '.rustup/toolchains/1.80.1-x86_64-unknown-linux-gnu/bin/rustc': says(''),
    '.rustup/settings.toml': 'default_toolchain = "stable"',
    '.cargo/bin/cargo': says('cargo $RUSTUP_TOOLCHAIN'),
    '.rbenv/shims/ruby': says('ruby $RBENV_VERSION'),
    '.rbenv/version': '3.3.1\n',
  });
  const inside = sandboxWith({ HOME, PATH: `${HOME}/.cargo/bin:${HOME}/.rbenv/shims` });
  const run = async (versions: object, script: string) => {
    const pins = Object.entries(versions).map(([tool, used]) => ({ tool, used, wanted: '', from: '' }));
    return (await sh({ ...configWith(), pins }, script, { inside })).stdout;
  };
  expect(await run({ node: '22.1.0', java: '8.0.392', rust: '1.80.1' }, 'node; $JAVA_HOME/bin/javac; cargo')).toBe(
    'node 22\njavac 8\ncargo 1.80.1-x86_64-unknown-linux-gnu\n',
  );
  expect(await run({ rust: '1.95.0', ruby: '3.3.1' }, 'cargo; ruby')).toBe('cargo stable\nruby 3.3.1\n');
});
