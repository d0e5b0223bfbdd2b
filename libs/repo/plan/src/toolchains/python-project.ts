import { parse } from 'smol-toml';
import { dig, entriesOf, hasAny, skim, skimData, strings, type RepoFiles } from '../repo-files';

export type PythonManager = 'uv' | 'poetry' | 'pipenv' | 'pip';

/** A named list of requirements. */
export interface Source {
  kind: 'extra' | 'group' | 'file';
  name: string;
  requirements: string[];
}

const REQUIREMENTS = /^([\w-]*requirements[\w.-]*|requirements\/[\w.-]+|tests?\/requirements[\w-]*)\.txt$/;

export const pyprojectOf = async (repo: RepoFiles): Promise<unknown> =>
  hasAny(repo, 'pyproject.toml') ? skimData(repo, 'pyproject.toml', parse) : undefined;

export async function pythonManagerOf(repo: RepoFiles): Promise<PythonManager> {
  if (hasAny(repo, 'uv.lock')) return 'uv';
  if (hasAny(repo, 'poetry.lock')) return 'poetry';
  if (hasAny(repo, 'Pipfile.lock')) return 'pipenv';
  const tool = dig(await pyprojectOf(repo), 'tool');
  if (dig(tool, 'poetry', 'dependencies')) return 'poetry';
  return dig(tool, 'uv', 'sources') ? 'uv' : 'pip';
}

/** The sections of an INI file. A value is its lines. */
export function iniOf(text: string): Map<string, Map<string, string[]>> {
  const sections = new Map<string, Map<string, string[]>>();
  let [section, value] = [new Map<string, string[]>(), [] as string[]];
  for (const line of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    const [heading, pair] = [/^\[(.+)\]\s*$/.exec(line), /^([\w.-]+)\s*[=:](.*)$/.exec(line)];
    if (heading) sections.set(heading[1] ?? '', (section = new Map<string, string[]>()));
    else if (pair) section.set(pair[1] ?? '', (value = []));
    const rest = heading ? '' : (pair?.[2] ?? line).replace(/(^\s*;|(^|\s)#).*/, '').trim();
    if (rest) value.push(rest);
  }
  return sections;
}

/** The package that a requirement names. */
export const packageOf = (requirement: string): string =>
  (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[_.]/g, '-');

/** Every extra, group and requirements file of a project. */
export async function sourcesOf(repo: RepoFiles): Promise<Source[]> {
  const pyproject = await pyprojectOf(repo);
  const tool = dig(pyproject, 'tool');
  const group = (name: string, seen: string[] = []): string[] => {
    const items = seen.includes(name) || seen.length > 4 ? [] : dig(pyproject, 'dependency-groups', name);
    const included = (Array.isArray(items) ? items : []).map((item) => dig(item, 'include-group'));
    return [...strings(items), ...strings(included).flatMap((inner) => group(inner, [...seen, name]))];
  };
  const keys = (table: unknown): string[] => entriesOf(table).map(([key]) => key);
  const all = (
    kind: Source['kind'],
    table: unknown,
    listOf: (value: unknown, name: string) => string[] = strings,
  ): Source[] => entriesOf(table).map(([name, value]) => ({ kind, name, requirements: listOf(value, name) }));
  const inSetupCfg = iniOf(hasAny(repo, 'setup.cfg') ? await skim(repo, 'setup.cfg') : '').get(
    'options.extras_require',
  );
  // Only running it would tell for sure, and pip merely warns of an extra that is not there.
  const inSetupPy = hasAny(repo, 'setup.py') ? await skim(repo, 'setup.py') : '';
  const extras = inSetupPy.includes('extras_require')
    ? inSetupPy.matchAll(/["'](dev|tests?|testing)["']\s*(?::|\]\s*=)/g)
    : [];
  const files = repo.paths.filter((path) => REQUIREMENTS.test(path)).slice(0, 30);
  return [
    ...all('extra', dig(pyproject, 'project', 'optional-dependencies')),
    ...all('extra', dig(tool, 'poetry', 'extras')),
    ...all('extra', Object.fromEntries(inSetupCfg ?? [])),
    ...[...extras].map(([, name = '']): Source => ({ kind: 'extra', name, requirements: [] })),
    ...all('group', dig(pyproject, 'dependency-groups'), (_, name) => group(name)),
    ...all('group', dig(tool, 'poetry', 'group'), (value) => keys(dig(value, 'dependencies'))),
    ...all('group', { dev: keys(dig(tool, 'poetry', 'dev-dependencies')) }).filter(isFilled),
    ...all('group', { dev: dig(tool, 'uv', 'dev-dependencies') }).filter(isFilled),
    ...all('group', dig(tool, 'pdm', 'dev-dependencies')),
    ...all('group', dig(tool, 'hatch', 'envs'), (env) => [
      ...strings(dig(env, 'dependencies')),
      ...strings(dig(env, 'extra-dependencies')),
    ]).filter(isFilled),
    ...(await Promise.all(
      files.map(async (name): Promise<Source> => {
        const lines = (await skim(repo, name)).split('\n');
        return { kind: 'file', name, requirements: lines.filter((line) => /^\w/.test(line)) };
      }),
    )),
  ];
}

const isFilled = ({ requirements }: Source): boolean => requirements.length > 0;
