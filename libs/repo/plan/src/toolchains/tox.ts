import { parse } from 'smol-toml';
import { UNKNOWN } from '../infer/shell';
import { dig, entriesOf, hasAny, skim, skimData, strings, type RepoFiles } from '../repo-files';
import { shellWord } from '../shell-word';
import { iniOf, pyprojectOf } from './python-project';

// tox itself would test a copy of the package that it built in set-up, so its settings are read and it is not run.

/** What one of tox's environments installs and runs. */
export interface ToxEnv {
  deps: string[];
  extras: string[];
  groups: string[];
  /** Shell lines. */
  script: string;
}

const PYTHON = /^(py\d*(\.\d+)?|\d\.\d+)$/;
const UNUSUAL = /min|old|low|dev|main|master|latest|pre|pypy|mypy|lint|doc|cov/;
const MAX_NAMES = 500;

/** `py{39,310}-a` is two names. Of a range, the last value is enough. */
function expand(pattern: string): string[] {
  let names = [pattern];
  for (let round = 0; round < 8; round++) {
    names = names.slice(0, MAX_NAMES).flatMap((name) => {
      const [whole, inner = ''] = /\{([^{}]*)\}/.exec(name) ?? [];
      return whole
        ? inner.split(',').map((part) => name.replace(whole, () => part.trim().replace(/^\d+-(?=\d+$)/, '')))
        : name;
    });
  }
  return names;
}

const namesIn = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => line.match(/(?:[^,{}\s]|\{[^{}]*\})+/g) ?? []).flatMap(expand);

/** The environment with the ordinary tests: the last of those with the fewest factors. */
const usualOf = (names: readonly string[]): string =>
  names
    .filter((name) => name.split('-').some((factor) => PYTHON.test(factor)) && !UNUSUAL.test(name))
    .sort((a, b) => b.split('-').length - a.split('-').length)
    .at(-1) ??
  names.find((name) => /^(unit|tests?)$/.test(name)) ??
  'py';

function substitute(text: string): string {
  let result = text;
  for (let round = 0; round < 4; round++) {
    result = result.replace(/\{([^{}]*)\}/g, (_, inner: string) => {
      const key = inner.replace(/_/g, '');
      if (/^(posargs|tty|env:[^:]*:)/.test(inner))
        return /^(?:posargs|tty:[^:]*|env:[^:]*):(.*)/.exec(inner)?.[1] ?? '';
      const known = {
        toxinidir: '.',
        toxroot: '.',
        envpython: 'python',
        envname: 'py',
        '/': '/',
        envtmpdir: '/tmp/tox',
        envlogdir: '/tmp',
        toxworkdir: '/tmp',
      };
      return new Map(Object.entries(known)).get(key) ?? UNKNOWN;
    });
  }
  return result.replace(/\[\]/g, '');
}

type Settings = (...keys: string[]) => string[];

function fromIni(text: string, wanted: string | undefined): Settings | undefined {
  const ini = iniOf(text);
  if (![...ini.keys()].some((name) => name.startsWith('testenv'))) return undefined;
  const top = ini.get('tox') ?? ini.get('tox:tox');
  const name = wanted ?? usualOf(namesIn(top?.get('envlist') ?? top?.get('env_list') ?? []));
  // Which Python will run is not known, so what is set for one version does not apply.
  const factors = name.split('-').filter((factor) => !PYTHON.test(factor));
  const holds = (factor: string): boolean => factors.includes(factor.replace('!', '')) !== factor.startsWith('!');
  const own = [...ini].find(
    ([heading]) =>
      heading.startsWith('testenv:') &&
      (wanted ?? factors.length === name.split('-').length) &&
      expand(heading.slice(8)).includes(name),
  );
  if (wanted && !own && !text.includes(factors[0] ?? '')) return undefined;
  const linesOf = (lines: readonly string[], depth: number): string[] =>
    lines.flatMap((line) => {
      const [, condition, rest = line] = /^([\w!{},.-]+(?:, [\w!{},.-]+)*):\s+(.*)$/.exec(line) ?? [];
      if (condition && !namesIn([condition]).some((each) => each.split('-').every(holds))) return [];
      const [, section = '', key = ''] = /^\{\[(.+)\](\w+)\}$/.exec(rest) ?? [];
      return section && depth < 3 ? linesOf(ini.get(section)?.get(key) ?? [], depth + 1) : substitute(rest);
    });
  return (...keys) => {
    const found = [own?.[1], ini.get('testenv')].flatMap((section) => keys.map((key) => section?.get(key)));
    return linesOf(found.find(Boolean) ?? [], 0);
  };
}

function fromToml(tox: unknown, wanted: string | undefined): Settings | undefined {
  const own = wanted === undefined ? {} : dig(tox, 'env', wanted);
  if (!own || !tox) return undefined;
  const wordsOf = (word: unknown): string[] =>
    typeof word === 'string' ? [word] : dig(word, 'replace') === 'posargs' ? strings(dig(word, 'default')) : [UNKNOWN];
  const lineOf = (words: unknown[]): string =>
    words.flatMap(wordsOf).map(substitute).filter(Boolean).map(shellWord).join(' ');
  return (...keys) => {
    const key = keys.at(-1) ?? '';
    const value = dig(own, key) ?? dig(tox, 'env_run_base', key) ?? [];
    if (Array.isArray(value))
      return value.flatMap((item) => (Array.isArray(item) ? lineOf(item) : wordsOf(item).map(substitute)));
    const pairs = entriesOf(value).map(([name, each]) => `${name}=${wordsOf(each).join()}`);
    return (typeof value === 'string' ? [value] : pairs).map(substitute);
  };
}

/** The environment of that name. One that is named for a Python, or none, means the ordinary tests. */
export async function toxEnvOf(repo: RepoFiles, name?: string): Promise<ToxEnv | undefined> {
  const wanted = name === undefined || PYTHON.test(name) || name.includes(UNKNOWN) ? undefined : name;
  const toml = hasAny(repo, 'tox.toml')
    ? await skimData(repo, 'tox.toml', parse)
    : dig(await pyprojectOf(repo), 'tool', 'tox');
  const file = ['tox.ini', 'setup.cfg'].find((each) => hasAny(repo, each));
  const [legacy] = strings([dig(toml, 'legacy_tox_ini')]);
  const get = fromIni(legacy ?? (file ? await skim(repo, file) : ''), wanted) ?? fromToml(toml, wanted);
  if (!get) return undefined;
  const list = (key: string): string[] => get(key).flatMap((line) => line.split(/[,\s]+/));
  const variables = get('setenv', 'set_env').flatMap((line) => {
    const [, key, value = ''] = /^(\w+)\s*=\s*(.*)$/.exec(line) ?? [];
    return key && !key.startsWith('COVERAGE') ? `export ${key}=${shellWord(value)}` : [];
  });
  const folder = get('changedir', 'change_dir').filter((path) => !path.startsWith('/tmp'));
  const commands = get('commands').map((line) => line.replace(/^-\s*(.*)/, '$1 || true'));
  return {
    deps: get('deps'),
    extras: list('extras'),
    groups: list('dependency_groups'),
    script: [...variables, ...folder.map((path) => `cd ${shellWord(path)}`), ...commands].join('\n'),
  };
}
