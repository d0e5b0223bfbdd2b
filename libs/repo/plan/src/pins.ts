import type { PinnedTool } from '@zombie/contracts';
import { minVersion, validRange } from 'semver';
import { parse as parseToml } from 'smol-toml';
import { pathIn, upFrom, viewOf } from './folders';
import { dig, skim, skimData, type RepoFiles } from './repo-files';

export interface WantedVersion {
  tool: PinnedTool;
  wanted: string;
  from: string;
  /** As npm writes ranges. Absent for a name, such as `nightly`, which only an installation of that name meets. */
  range?: string;
}

type Found = [tool: PinnedTool | undefined, wanted: unknown][];
type Reader = (repo: RepoFiles, name: string) => Promise<Found>;

const LONGEST_VERSION = 100;
const TOOLS = new Map<string, PinnedTool>([
  ...(['node', 'python', 'rust', 'go', 'java', 'ruby'] as const).map((tool) => [tool, tool] as const),
  ['nodejs', 'node'],
  ['golang', 'go'],
]);
const NODE_LTS = [
  'argon',
  'boron',
  'carbon',
  'dubnium',
  'erbium',
  'fermium',
  'gallium',
  'hydrogen',
  'iron',
  'jod',
  'krypton',
];
const ANY = /^(system|latest|lts(\/.*)?|node|current|default|stable)$/;

const linesOf = async (repo: RepoFiles, name: string): Promise<string[]> =>
  (await skim(repo, name)).split(/[\r\n]+/).flatMap((line) => line.replace(/#.*/, '').trim() || []);

const firstLine =
  (tool: PinnedTool): Reader =>
  async (repo, name) => [[tool, (await linesOf(repo, name))[0]?.split(/\s/)[0]]];

const toolList: Reader = async (repo, name) =>
  (await linesOf(repo, name))
    .map((line) => line.split(/[\s=]+/))
    .map(([tool = '', wanted]) => [TOOLS.get(tool), wanted]);

const mise: Reader = async (repo, name) => {
  const tools = dig(await skimData(repo, name, parseToml), 'tools');
  return [...TOOLS].map(([key, tool]) => {
    const [first] = [dig(tools, key)].flat();
    return [tool, dig(first, 'version') ?? first];
  });
};

const keys =
  (tool: PinnedTool, parse: (text: string) => unknown, ...paths: string[]): Reader =>
  async (repo, name) => {
    const data = await skimData(repo, name, parse);
    return paths.map((path) => [tool, dig(data, ...path.split('.'))]);
  };

const rustToml = keys('rust', parseToml, 'toolchain.channel');
const rust: Reader = async (repo, name) =>
  ((await skim(repo, name)).includes('[') ? rustToml : firstLine('rust'))(repo, name);

/** Both lines give the oldest version that will do. */
const goModule: Reader = async (repo, name) => {
  const text = await skim(repo, name);
  return [/^toolchain\s+go(\d[\d.]*)/m, /^go\s+(\d[\d.]*)/m].map((line) => [
    'go',
    line.exec(text)?.[1]?.replace(/^/, '>='),
  ]);
};

/** Files that choose a version come before those that only bound it. */
const READERS: [name: string, read: Reader][] = [
  ['.nvmrc', firstLine('node')],
  ['.node-version', firstLine('node')],
  ['.python-version', firstLine('python')],
  ['.java-version', firstLine('java')],
  ['.ruby-version', firstLine('ruby')],
  ['rust-toolchain', rust],
  ['rust-toolchain.toml', rust],
  ['mise.toml', mise],
  ['.mise.toml', mise],
  ['.tool-versions', toolList],
  ['.sdkmanrc', toolList],
  ['package.json', keys('node', JSON.parse, 'volta.node', 'engines.node')],
  ['pyproject.toml', keys('python', parseToml, 'project.requires-python', 'tool.poetry.dependencies.python')],
  ['go.work', goModule],
  ['go.mod', goModule],
];

/** The versions that the repo asks for, the weightiest first. Of files with one name, that nearest to `folder` counts. */
export async function readPins(repo: RepoFiles, folder = ''): Promise<WantedVersion[]> {
  const views = upFrom(folder).map((at) => ({ at, view: viewOf(repo, at) }));
  const pins = await Promise.all(
    READERS.map(async ([name, read]): Promise<WantedVersion[]> => {
      for (const { at, view } of views.filter((each) => each.view.files.includes(name))) {
        const found = (await read(view, name)).flatMap(([tool, value]) => {
          const wanted = typeof value === 'string' ? value.trim() : '';
          const isVersion = tool && wanted.length <= LONGEST_VERSION && /^[ -~]+$/.test(wanted);
          return isVersion ? [{ tool, wanted, from: pathIn(at, name), range: rangeOf(tool, wanted) }] : [];
        });
        if (found.length > 0) return found;
      }
      return [];
    }),
  );
  return pins.flat();
}

function rangeOf(tool: PinnedTool, wanted: string): string | undefined {
  const lts = NODE_LTS.indexOf(wanted.toLowerCase().replace('lts/', ''));
  if (tool === 'node' && lts >= 0) return `${4 + 2 * lts}`;
  if (ANY.test(wanted)) return tool === 'rust' && wanted === 'stable' ? undefined : '*';
  // A vendor's name may stand on either side, and Java 8 is also 1.8.
  const java = /(?:^|-)(?:1\.)?(\d+(?:\.\d+){0,2})/.exec(wanted)?.[1] ?? wanted;
  const text = tool === 'java' ? java : tool === 'python' ? pythonRange(wanted) : wanted.replace(/^ruby-/, '');
  return validRange(text) === null ? undefined : text;
}

/** In Python's ranges, a missing number is zero and not "any". */
function pythonRange(wanted: string): string {
  if (wanted.includes('|')) return wanted.replaceAll(',', ' ');
  const choicesOf = (clause: string): string[] => {
    const [, operator, version = '', star] = /^\s*([<>=!~]=|[<>])\s*(\d+(?:\.\d+){0,2})(\.\*)?/.exec(clause) ?? [];
    if (!operator) return [clause];
    const full = star ? version : `${version}.0.0`.split('.', 3).join('.');
    if (operator === '!=') return [`<${full}`, `>${full}`];
    if (operator === '~=') return [`>=${full} ${version.replace(/\.\d+$/, '')}`];
    return [operator === '==' ? full : operator + full];
  };
  const choices = wanted
    .split(',')
    .map(choicesOf)
    .reduce((all, tails) => all.flatMap((head) => tails.map((tail) => `${head} ${tail}`)).filter(isPossible), ['']);
  return choices.join(' || ') || wanted;
}

/** Each `!=` doubles the choices, and most of them hold no version. */
const isPossible = (range: string): boolean => validRange(range) !== null && minVersion(range) !== null;
