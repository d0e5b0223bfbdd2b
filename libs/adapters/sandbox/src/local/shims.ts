import { basename, dirname, join } from 'node:path';
import { realOf, type HostMachine } from './host';
import { chosenVersions, managersOf } from './managers';

/** Where managers keep what their shims run: nodenv and its kin, asdf and mise, and Volta. */
const PLACES = [
  'versions/*/bin',
  'installs/*/*/bin',
  'installs/*/*',
  'tools/image/packages/*/bin',
  'tools/image/packages/*/*/bin',
  'tools/image/node/*/bin',
];
const DEFAULTS = ['version', 'tools/user/platform.json'];

const matches = ({ disk }: HostMachine, root: string, pattern: string): string[] =>
  pattern
    .split('/')
    .reduce(
      (folders, part) =>
        folders.flatMap((folder) => (part === '*' ? disk.list(folder) : [part]).map((name) => join(folder, name))),
      [root],
    );

/**
 * The program that a version manager's shim stands for, or else `path` itself. Inside, a shim would follow the repo's
 * pin to a version that lacks the program. The user's default version comes first, and then the newest.
 */
export function behindShim(host: HostMachine, path: string): string | undefined {
  const { disk, env } = host;
  const folder = realOf(host, dirname(path));
  const isShim = basename(folder) === 'shims' || basename(realOf(host, path)) === 'volta-shim';
  const root = dirname(folder);
  const manager = isShim && managersOf(host).find((each) => disk.real(each.root) === root);
  if (!manager) return path;
  const settings = [
    ...Object.entries(env).flatMap(([name, value]) => (/^(\w+ENV|(ASDF|MISE)_\w+)_VERSION$/.test(name) ? [value] : [])),
    ...DEFAULTS.map((name) => disk.text(join(root, name))),
    ...Object.values(chosenVersions(host)),
  ];
  const versions = settings.join(' ').match(/\d+(\.\d+)*/g) ?? [];
  const found = PLACES.flatMap((place) => matches(host, root, place))
    .map((bin) => join(bin, basename(path)))
    .filter((program) => disk.kind(program) === 'program')
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  const isOf = (version: string) => (program: string) => program.slice(root.length).includes(`/${version}/`);
  return versions.flatMap((version) => found.filter(isOf(version)))[0] ?? found[0];
}
