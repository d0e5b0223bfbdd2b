import { posix } from 'node:path';
import { upFrom, wayTo } from '../folders';
import { merged, NOTHING, skip, unknown } from '../infer/reading';
import type { Need, PythonWant, Reader, Reading, Role } from '../infer/reading';
import { afterOptions, commandsIn, operandsOf, UNKNOWN, unquoted, valuesOf, type Command } from '../infer/shell';
import { dig, hasAny, type RepoFiles } from '../repo-files';
import { oneOf, type Toolchain } from '../toolchain';
import { packageOf, pyprojectOf, pythonManagerOf, sourcesOf } from './python-project';
import { pythonSetup, RUNNERS } from './python-setup';
import { toxEnvOf } from './tox';

const NAME = 'Python';
const MANIFESTS = [
  ...['pyproject.toml', 'setup.py', 'requirements.txt', 'requirements-dev.txt', 'tox.ini', 'pytest.ini', 'setup.cfg'],
  ...['uv.lock', 'poetry.lock', 'Pipfile.lock'],
];

const TOOLS: [Role, RegExp][] = [
  ['test', oneOf`pytest unittest nose2`],
  ['typecheck', oneOf`mypy pyright basedpyright ty pyrefly`],
  ['lint', oneOf`ruff flake8 black isort pylint pyflakes pycodestyle pydocstyle codespell`],
];
/** pytest's options, by the plugin that they need. */
const PLUGINS = { 'pytest-cov': /^--cov/, 'pytest-xdist': /^(-n|--numprocesses)/, 'pytest-timeout': /^--timeout/ };
const VALUED = oneOf`-[rcepifE] --(requirement|constraint|editable|python|index-url|extra-index-url|find-links|upgrade-strategy)
  --(group|only-group|no-group|extras?|with|without|only|from|package|resolution|no-binary|only-binary|directory|project)`;
/** CI installs these to run, build or report with. Set-up has its own ways. */
const PLUMBING = oneOf`pip wheel uv poetry pipenv virtualenv tox.* nox hatch pdm build twine codecov coveralls pre-commit.*`;

const wanting = (folder: string, kind: PythonWant['kind'], names: readonly string[]): Need[] =>
  names.filter((name) => name && !name.includes(UNKNOWN)).map((name) => ({ folder, python: { kind, name } }));

const inOwnEnvironment = (command: Command): Reading =>
  skip(command, 'replaced', 'it uses another environment than the one that set-up makes');

/** The arguments of `pip install`. */
function pipNeeds(args: readonly string[], folder: string, from = folder): Need[] {
  const targets = [...operandsOf(args, VALUED), ...valuesOf(args, /^(-e|--editable)$/)];
  const isPackage = (word: string): boolean =>
    /^[a-z][\w.-]*(\[.*\])?\s*([<>=!~;].*)?$/i.test(word) && !/\.(whl|gz|txt)$/.test(word);
  const files = [...valuesOf(args, /^(-r|--requirement)$/), ...args.flatMap((word) => /^-r(.+)/.exec(word)?.[1] ?? [])];
  const extras = targets.flatMap((word) => (isPackage(word) ? [] : (/\[(.*)\]$/.exec(word)?.[1]?.split(/,\s*/) ?? [])));
  return [
    ...wanting(
      folder,
      'file',
      files.map((file) => posix.join(wayTo(folder, from), file)),
    ),
    ...wanting(folder, 'extra', extras),
    ...wanting(folder, 'project', from === folder ? targets.filter((word) => /^\.\/?(\[|$)/.test(word)) : []),
    ...wanting(
      folder,
      'package',
      targets.filter((word) => isPackage(word) && !PLUMBING.test(packageOf(word))),
    ),
    ...selected(args, folder),
  ];
}

/** The groups and extras that the options of pip, uv or Poetry name. */
function selected(args: readonly string[], folder: string, groups = /^--(only-)?group$/): Need[] {
  const names = (option: RegExp, all: string): string[] =>
    args.includes(all) ? ['*'] : valuesOf(args, option).flatMap((value) => value.split(/[,\s]+/));
  return [
    ...wanting(folder, 'group', names(groups, '--all-groups')),
    ...wanting(folder, 'extra', names(/^(-E|--extras?)$/, '--all-extras')),
  ];
}

async function readTox(command: Command, args: string[], folder: string, reader: Reader): Promise<Reading> {
  if (args.includes('--notest')) return NOTHING;
  const named = [...valuesOf(args, /^-e$/), ...args.flatMap((word) => /^-e(.+)/.exec(word)?.[1] ?? [])];
  const names = (named[0] ?? command.env.TOXENV ?? 'py').split(',');
  const all: Reading[] = [inOwnEnvironment(command)];
  for (const name of names) {
    const env = await toxEnvOf(reader.at(folder), name);
    if (!env) return unknown(command);
    const deps = env.deps.flatMap((line) => (line.startsWith('-') ? line.split(/\s+/) : line));
    const needs = [
      ...pipNeeds(deps, folder),
      ...wanting(folder, 'extra', env.extras),
      ...wanting(folder, 'group', env.groups),
    ];
    const inside = await reader.readInside(`tox ${folder} ${name}`, commandsIn(env.script, { folder, env: {} }));
    // Tests that stand in for commands which are not understood need the same.
    if (inside.checks.length === 0 && name === 'py') all.push(merged({ needs }));
    all.push({ ...inside, checks: inside.checks.map((part) => ({ ...part, needs: [...needs, ...part.needs] })) });
  }
  return merged(...all);
}

/** The role of a command that starts with a tool or with python, and the tools that it needs. */
function toolIn(words: readonly string[]): { role?: Role; tools: string[] } | undefined {
  const [first = '', ...args] = words.map(unquoted);
  const program = first.replace('py.test', 'pytest');
  if (/^python[\d.]*$/.test(program) || (program === 'coverage' && args[0] === 'run')) {
    const module = args.findIndex((word) => /^-[a-zA-Z]*m$/.test(word));
    const isTest = /(^|\/)(run_?)?tests?(\.py|\/.*\.py)|manage\.py test/.test(args.join(' '));
    const inner =
      module >= 0 ? toolIn(args.slice(module + 1)) : isTest ? { role: 'test' as const, tools: [] } : undefined;
    return inner && { ...inner, tools: [...(program === 'coverage' ? [program] : []), ...inner.tools] };
  }
  if (program === 'coverage') return { tools: [program] };
  const role = TOOLS.find(([, names]) => names.test(program))?.[0];
  const plugins = Object.entries(PLUGINS).filter(
    ([, option]) => program === 'pytest' && args.some((word) => option.test(word)),
  );
  const onlyRewrites =
    /^(black|isort|ruff format)\b/.test(words.join(' ')) &&
    !args.some((word) => /^(--check|-c$|--exit-non)/.test(word));
  if (!role) return undefined;
  return {
    role: onlyRewrites ? undefined : role,
    tools: program === 'unittest' ? [] : [program, ...plugins.map(([name]) => name)],
  };
}

const hasTests = (project: RepoFiles): boolean =>
  project.paths.some((path) => /(^|\/)(test[^/]*|[^/]*_test|tests?\/.*)\.py$/.test(path));

async function read(command: Command, reader: Reader): Promise<Reading | undefined> {
  const folder = upFrom(command.folder).find((each) => hasAny(reader.at(each), ...MANIFESTS)) ?? '';
  // A program is also found without the path of a virtualenv, or the version of Python.
  const first = unquoted(command.words[0] ?? '')
    .replace(/^\S*env\/bin\//, '')
    .replace(/^python[\d.]*$/, 'python3');
  const words = [first, ...command.words.slice(1)];
  const isModule = first === 'python3' && words[1] === '-m' && /^(pip|tox|uv|poetry|venv|pipx)$/.test(words[2] ?? '');
  const [program = '', verb = '', ...rest] = isModule ? words.slice(2) : words;

  if (program === 'tox') return readTox(command, [verb, ...rest], folder, reader);
  if (/^pip3?$/.test(program) || (program === 'uv' && verb === 'pip')) {
    const [action, ...args] = program === 'uv' ? rest : [verb, ...rest];
    if (!/^(install|sync)$/.test(action ?? '')) return action === 'uninstall' ? unknown(command) : NOTHING;
    return merged({ needs: pipNeeds(args, folder, command.folder) }, skip(command, 'fetches', 'it needs the network'));
  }
  if (/^(uv sync|poetry (install|sync)|pipenv (install|sync))$/.test(`${program} ${verb}`)) {
    return merged({ needs: selected(rest, folder, program === 'uv' ? undefined : /^--(with|only)$/) });
  }
  if (/^(venv .*|(source|\.) .*activate'?)$/.test(`${program} ${verb}`)) return inOwnEnvironment(command);
  if (/^(uv (venv|python|lock)|(uv tool|pipx) install|poetry (env|check|self))$/.test(`${program} ${verb}`))
    return NOTHING;

  const manager = await pythonManagerOf(reader.at(folder));
  if (program === 'uvx' || (/^(uv|poetry|pipenv|pipx|pdm)$/.test(program) && /^(run|tool)$/.test(verb))) {
    const args = program === 'uvx' ? [verb, ...rest] : rest.slice(verb === 'tool' ? 1 : 0);
    const [tool = '', ...inner] = afterOptions(args, VALUED);
    const options = args.slice(0, args.length - inner.length - 1);
    const [name = '', version] = unquoted(tool).split(/@|==/);
    const pinned = version && version !== 'latest' ? [`${name}==${version}`] : [];
    const needs = [...selected(options, folder), ...pipNeeds([...valuesOf(options, /^--with$/), ...pinned], folder)];
    const found = await reader.read({ ...command, words: [name, ...inner] });
    const checks = found.checks.map((part) => ({ ...part, via: RUNNERS[manager], needs: [...needs, ...part.needs] }));
    const isForeign = program !== manager || verb === 'tool' || options.includes('--with');
    return merged({ ...found, checks }, isForeign ? inOwnEnvironment(command) : {});
  }

  const found = toolIn(words);
  if (!found) return undefined;
  const { role, tools } = found;
  const needs = wanting(folder, 'tool', tools.length > 0 ? tools : ['python']);
  if (!role) return reader.isInside ? merged({ needs }) : NOTHING;
  if (role === 'test' && !hasTests(reader.at(folder))) return NOTHING;
  const own = { role, covers: [role], kind: NAME, command: { ...command, words }, needs, via: RUNNERS[manager] };
  const isMoved = command.words[0]?.includes('/');
  return merged({ checks: [own] }, isMoved ? inOwnEnvironment(command) : {});
}

export const python: Toolchain = {
  name: NAME,
  manifests: MANIFESTS,
  setup: pythonSetup,
  read,

  async usual(project, from) {
    const declared = (await sourcesOf(project)).flatMap(({ requirements }) => requirements).map(packageOf);
    const usesRuff =
      declared.includes('ruff') ||
      hasAny(project, 'ruff.toml', '.ruff.toml') ||
      dig(await pyprojectOf(project), 'tool', 'ruff');
    const guesses = usesRuff ? ['ruff check .'] : declared.includes('flake8') ? ['flake8'] : [];
    const isDjango = hasAny(project, 'manage.py') && !declared.includes('pytest-django');
    const tox = (await toxEnvOf(project)) ? ['tox'] : [];
    const commands = [...tox, isDjango ? 'python3 manage.py test' : 'python3 -m pytest'];
    return { from: tox.length > 0 && hasAny(project, 'tox.ini') ? 'tox.ini' : from, commands, guesses };
  },
};
