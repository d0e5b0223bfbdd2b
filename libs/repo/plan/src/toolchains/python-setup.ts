import type { PythonWant } from '../infer/reading';
import { dig, hasAny, skim, strings, type RepoFiles } from '../repo-files';
import { shellWord } from '../shell-word';
import { orElse } from '../toolchain';
import { packageOf, pyprojectOf, pythonManagerOf, sourcesOf, type Source } from './python-project';

const DEV_GROUPS = ['dev', 'test', 'tests', 'testing', 'lint'];
const REQUIREMENTS = /^((dev|tests?|lint)[-_])?requirements([-_](dev|tests?|lint))?\.txt$/;
const FOR_TESTS = /^(requirements|hatch-test|(requirements\W)?test(s|ing)?(\Wrequirements)?)$/;
const FOR_WORK = /^(default|(requirements\W)?dev(el|elop|elopment)?(\Wrequirements)?)$/;

// A system's Python refuses pip. A virtualenv at $HOME/.local needs no activating: its bin folder is on the PATH.
const venv = (flags: string): string => `python3 -m venv ${flags}~/.local`;
/** The user's own gates may count on the machine's packages. Inferred ones must not meet its pytest plugins. */
const [OPEN_VENV, VENV] = [venv('--system-site-packages '), venv('')];
const PIP = '~/.local/bin/python -m pip install';

export const provide = (program: string, name = program, into = VENV): string =>
  orElse(`command -v ${program} >/dev/null`, `{ ${into} && ${PIP} ${name}; }`);

const flagged = (flag: string, names: readonly string[]): string[] => names.map((name) => `${flag} ${shellWord(name)}`);

/** Installs the project itself. Its build tools stay in the virtualenv, so that this also works a second time, offline. */
function editable(pyproject: unknown, extras: readonly string[]): string {
  const target = `-e ${shellWord(extras.length > 0 ? `.[${extras.join(',')}]` : '.')}`;
  const tools = strings(dig(pyproject, 'build-system', 'requires') ?? ['setuptools', 'wheel']);
  if (dig(pyproject, 'build-system', 'build-backend') === 'hatchling.build') tools.push('editables');
  return orElse(
    ['PIP_RETRIES=1', PIP, target, ...tools.map(shellWord)].join(' '),
    `${PIP} --no-index --no-build-isolation ${target}`,
  );
}

interface Selection {
  extras: string[];
  groups: string[];
  files: string[];
  /** Requirements that the manager does not install by the names above. */
  packages: string[];
  /** The project itself is installed. */
  isInstalled: boolean;
}

async function install(
  repo: RepoFiles,
  { extras, groups, files, packages, isInstalled }: Selection,
  into: string,
): Promise<string[]> {
  const [pyproject, manager] = [await pyprojectOf(repo), await pythonManagerOf(repo)];
  // Apart, since pip wants a hash for everything once one requirement has one.
  const more = (pip: string): string[] => [
    ...flagged(`${pip} -r`, files),
    ...(packages.length > 0 ? [[pip, ...new Set(packages.map(shellWord))].join(' ')] : []),
  ];
  const tool = provide(manager, manager, into);
  switch (manager) {
    case 'uv': {
      const options = [
        ...(hasAny(repo, 'uv.lock') ? ['--frozen'] : []),
        ...(dig(pyproject, 'tool', 'uv', 'workspace') ? ['--all-packages'] : []),
        ...flagged('--extra', extras),
        ...flagged(
          '--group',
          groups.filter((name) => name !== 'dev'),
        ),
      ];
      return [tool, ['uv sync', ...options].join(' '), ...more('uv pip install')];
    }
    case 'poetry': {
      const optional = groups.filter((name) => dig(pyproject, 'tool', 'poetry', 'group', name, 'optional'));
      const words = ['poetry install --no-interaction', ...flagged('--extras', extras), ...flagged('--with', optional)];
      return [tool, words.join(' '), ...more('poetry run pip install')];
    }
    case 'pipenv':
      return [tool, 'pipenv sync --dev', ...more('pipenv run pip install')];
    case 'pip':
      // The project comes last, so that it replaces any copy of itself that a requirement brought.
      return [
        orElse('test -f ~/.local/pyvenv.cfg', into),
        ...more(PIP),
        ...(isInstalled ? [editable(pyproject, extras)] : []),
      ];
  }
}

async function isPackage(repo: RepoFiles): Promise<boolean> {
  const pyproject = await pyprojectOf(repo);
  const isLaidOut =
    dig(pyproject, 'project') !== undefined && repo.paths.some((path) => /^src\/\w+\/__init__\.py$/.test(path));
  return hasAny(repo, 'setup.py') || dig(pyproject, 'build-system') !== undefined || isLaidOut;
}

const namesOf = (sources: readonly Source[], kind: Source['kind']): string[] => [
  ...new Set(sources.filter((source) => source.kind === kind).map(({ name }) => name)),
];

/** For gates that were not inferred: the dependencies, with those for development. */
export async function pythonSetup(repo: RepoFiles): Promise<string[]> {
  const pyproject = await pyprojectOf(repo);
  const tables = [dig(pyproject, 'project', 'optional-dependencies'), dig(pyproject, 'dependency-groups')];
  const [extras = [], groups = []] = tables.map((table) => DEV_GROUPS.filter((name) => dig(table, name)));
  if (hasAny(repo, 'uv.lock', 'poetry.lock', 'Pipfile.lock')) {
    return install(repo, { extras, groups, files: [], packages: [], isInstalled: true }, OPEN_VENV);
  }
  const files = repo.files.filter((name) => REQUIREMENTS.test(name)).sort();
  const lists = tables.flatMap((table) => DEV_GROUPS.map((name) => dig(table, name)));
  const packages = [dig(pyproject, 'project', 'dependencies'), ...lists].flatMap(strings);
  const selection = { extras, groups, files, packages, isInstalled: await isPackage(repo) };
  return files.length + packages.length > 0 ? install(repo, selection, OPEN_VENV) : [];
}

/** Jobs with environments of their own may pin one package differently. Here they share one, and the last pin wins. */
const oneEach = (requirements: readonly string[]): string[] =>
  requirements.filter(
    (each, at) =>
      each.includes(';') ||
      !requirements.slice(at + 1).some((later) => packageOf(later) === packageOf(each) && /^[^;]*==[^;]*$/.test(later)),
  );

/** For inferred gates: what CI or tox installs, what is meant for tests, and the tools that the gates run. */
export async function pythonSetupFor(repo: RepoFiles, wants: readonly PythonWant[]): Promise<string[]> {
  const [pyproject, manager, sources] = [await pyprojectOf(repo), await pythonManagerOf(repo), await sourcesOf(repo)];
  const wanted = (kind: PythonWant['kind']): string[] =>
    wants.filter((want) => want.kind === kind).map(({ name }) => name);
  const isLocked = manager !== 'pip';
  const named = (pattern: RegExp): Source[] =>
    sources.filter(
      ({ kind, name }) => pattern.test(name.replace(/\.txt$/, '').replace('_', '-')) && !(isLocked && kind === 'file'),
    );
  const asked = sources.filter(({ kind, name }) => wanted(kind).includes(name) || wanted(kind).includes('*'));
  const chosen = [...asked, ...named(FOR_TESTS)];
  // uv and Poetry install the group "dev" unasked.
  if (isLocked) chosen.push(...named(/^dev$/).filter(({ kind }) => kind === 'group'));
  if (!chosen.some(({ name }) => /test|dev/.test(name))) chosen.push(...named(FOR_WORK));

  const own = strings(dig(pyproject, 'project', 'dependencies'));
  const packages = [...wanted('package')];
  const has = (requirements: readonly string[], tool: string): boolean =>
    requirements.some((each) => packageOf(each) === tool);
  for (const tool of new Set(wanted('tool').filter((name) => name !== 'python'))) {
    if (has([...own, ...packages, ...chosen.flatMap(({ requirements }) => requirements)], tool)) continue;
    const [smallest] = sources
      .filter(({ requirements }) => has(requirements, tool))
      .sort((a, b) => a.requirements.length - b.requirements.length);
    if (smallest) chosen.push(smallest);
    else if (manager !== 'pipenv' || !(await skim(repo, 'Pipfile.lock')).includes(`"${tool}"`)) packages.push(tool);
  }

  const isInstalled = isLocked || wanted('project').length > 0 || (await isPackage(repo));
  const isManaged = ({ kind, name }: Source): boolean =>
    kind === 'group'
      ? isLocked &&
        (name === 'dev' ||
          Boolean(dig(pyproject, 'dependency-groups', name) ?? dig(pyproject, 'tool', 'poetry', 'group', name)))
      : kind === 'file' || isInstalled;
  const managed = chosen.filter(isManaged);
  const loose = [
    ...(isInstalled ? [] : own),
    ...chosen.filter((source) => !isManaged(source)).flatMap(({ requirements }) => requirements),
  ];
  // A group may name the project itself, with extras, which pip would look for in the registry.
  const self = packageOf(strings([dig(pyproject, 'project', 'name')]).join());
  const isSelf = (requirement: string): boolean => packageOf(requirement) === self || /^-e /.test(requirement);
  const extrasOfSelf = loose.filter(isSelf).flatMap((each) => /\[(.*)\]/.exec(each)?.[1]?.split(/,\s*/) ?? []);
  const unlisted = isLocked ? [] : wanted('extra').filter((name) => name !== '*');
  const selection = {
    extras: [...new Set([...namesOf(managed, 'extra'), ...unlisted, ...extrasOfSelf])],
    groups: namesOf(managed, 'group'),
    files: [...new Set([...namesOf(managed, 'file'), ...wanted('file').filter((name) => repo.paths.includes(name))])],
    packages: oneEach([...loose, ...packages].filter((each) => !isSelf(each))),
    isInstalled,
  };
  // pyright fetches its own program at its first run.
  const warm = wanted('tool').includes('pyright') ? [[...RUNNERS[manager], 'pyright --version'].join(' ')] : [];
  return [...(await install(repo, selection, VENV)), ...warm];
}

/** What runs a command in the project's environment, with no fetching. */
export const RUNNERS = {
  uv: ['UV_NO_SYNC=1', 'uv', 'run'],
  poetry: ['poetry', 'run'],
  pipenv: ['pipenv', 'run'],
  pip: [],
};
