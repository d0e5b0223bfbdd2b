import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Located } from '../sandbox';
import { within } from './disk';
import { mayShare, realOf, type HostMachine } from './host';
import { dependency, packageOf, withDependencies } from './packages';
import { behindShim } from './shims';

const CPU = process.arch === 'arm64' ? 'aarch64' : 'x86_64';

/** These packages only start a binary in their platform's package. It needs neither Node nor an install script. */
const BINARIES: Record<string, string> = {
  '@anthropic-ai/claude-code': 'claude',
  '@openai/codex': `vendor/${CPU}-unknown-linux-musl/bin/codex`,
};

/** The line by which a script hands all its arguments to another program, as pnpm's and Homebrew's do. */
const HANDS_OVER = /(?:^|\bexec +)(?:\S*node"? +)?"?((?:\$basedir|\$HOME|\$\{HOME\}|~)?\/[^"\n]+?)"? +"\$@"/gm;
const MAX_WRAPPERS = 4;

/** Finds a program as the user's shell would, and what it needs in the sandbox. It runs nothing. */
export function locateProgram(host: HostMachine, name: string): Located | undefined {
  const found = onPath(host, name);
  const program = found && installationOf(host, found, MAX_WRAPPERS);
  if (!program || !mayShare(host, program.path)) return undefined;
  const interpreter = nodeFor(host, program.path, found);
  const paths = [...new Set([...program.readOnly, ...(interpreter ? [interpreter] : [])])].filter((path) =>
    mayShare(host, path),
  );
  const readOnly = paths.filter((path) => !paths.some((outer) => outer !== path && within(outer, path)));
  return { path: program.path, readOnly, ...(interpreter && { interpreter }) };
}

function onPath(host: HostMachine, name: string): string | undefined {
  const folders = name.includes('/') ? [] : (host.env.PATH ?? '').split(':').filter((folder) => isAbsolute(folder));
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name)))
    .filter((path) => host.disk.kind(path) === 'program')
    .flatMap((path) => behindShim(host, path) ?? [])[0];
}

function installationOf(host: HostMachine, found: string, wrappers: number): Located {
  const path = realOf(host, found);
  const root = packageOf(path);
  if (root) {
    const binary = binaryOf(host, root);
    return binary
      ? { path: binary, readOnly: withHelpers(host, binary) }
      : { path, readOnly: withDependencies(host, root) };
  }
  const target = wrappers > 0 && handedTo(host, path);
  if (!target) return { path, readOnly: withHelpers(host, path) };
  const inner = installationOf(host, target, wrappers - 1);
  // A package manager's wrapper adds nothing. Any other may, and needs its target by the name that it uses.
  return packageOf(inner.path)
    ? inner
    : { path, readOnly: [path, ...inner.readOnly, ...(within(inner.path, target) ? [] : [target])] };
}

function binaryOf(host: HostMachine, root: string): string | undefined {
  const [name, file] = Object.entries(BINARIES).find(([each]) => root.endsWith(`/${each}`)) ?? [];
  if (!file) return undefined;
  const libc =
    host.disk.kind(`/lib/ld-musl-${CPU}.so.1`) && host.disk.kind('/etc/alpine-release') ? ['-musl', ''] : [''];
  return libc
    .flatMap((suffix) => dependency(host, root, `${name}-linux-${process.arch}${suffix}`) ?? [])
    .map(({ real }) => join(real, file))
    .find((path) => host.disk.kind(path) === 'program');
}

function handedTo(host: HostMachine, script: string): string | undefined {
  const text = host.disk.head(script) ?? '';
  if (!/^#!.*sh\b/.test(text)) return undefined;
  // pi's installer leaves a script that runs the current release.
  const release = host.disk.text(join(script, '../../install/current-version'))?.trim();
  const current = release && join(script, '../../install/releases', release, 'node_modules/.bin', basename(script));
  if (current && host.disk.kind(current)) return current;
  return [...text.matchAll(HANDS_OVER)]
    .map(([, target = '']) =>
      resolve(target.replace('$basedir', dirname(script)).replace(/^(\$HOME|\$\{HOME\}|~)/, host.home)),
    )
    .findLast((path) => host.disk.kind(path) === 'program' || (host.disk.kind(path) && packageOf(path)));
}

/** A program with the helpers that it looks for beside itself. The rest of its folder could be anything. */
function withHelpers(host: HostMachine, path: string): string[] {
  const { disk } = host;
  const folder = dirname(path);
  const keg = /^.*\/(Cellar|Caskroom)\/[^/]+\/[^/]+(?=\/)/.exec(path)?.[0];
  if (keg) return [keg];
  if (!basename(path).startsWith('codex')) return [path];
  const root =
    basename(folder) === 'bin' && disk.kind(join(folder, '../codex-package.json')) ? dirname(folder) : folder;
  const helpers = disk
    .list(folder)
    .filter((name) => name.startsWith('codex-') && disk.kind(join(folder, name)) === 'program');
  const parts = ['codex-package.json', 'codex-resources', 'codex-path'].map((name) => join(root, name));
  return [path, ...[...helpers.map((name) => join(folder, name)), ...parts].filter((each) => disk.real(each) === each)];
}

/** The Node that a script was installed with, or else the user's own. Inside, PATH leads to the one that the repo pins. */
function nodeFor(host: HostMachine, script: string, found: string): string | undefined {
  if (!/^#!\s*\S*env (-S )?node\s*\n/.test(host.disk.head(script) ?? '')) return undefined;
  const data = host.env.XDG_DATA_HOME ?? join(host.home, '.local/share');
  const own = script.includes('/install/releases/') ? [join(data, 'pi-node/current/bin/node')] : [];
  const [node] = [...own, join(dirname(found), 'node'), 'node'].flatMap((name) => onPath(host, name) ?? []);
  return node && mayShare(host, node) ? realOf(host, node) : undefined;
}
