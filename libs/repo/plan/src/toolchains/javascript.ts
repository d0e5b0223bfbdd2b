import { posix } from 'node:path';
import { pathIn, upFrom, wayTo } from '../folders';
import { check, merged, NOTHING, roleOfName, skip, stepsIn, unknown, wrapping } from '../infer/reading';
import type { Need, Reader, Reading, Role } from '../infer/reading';
import { afterOptions, commandOf, commandsIn, folderAfter, operandsOf, unquoted, valuesOf } from '../infer/shell';
import type { Command, Place } from '../infer/shell';
import { dig, entriesOf, hasAny, skim, strings, type RepoFiles } from '../repo-files';
import { oneOf, type Toolchain } from '../toolchain';
import { isInstallRoot, javascriptSetup, managerOf, manifestOf } from './javascript-setup';

const NAME = 'JavaScript';
const MAX_PACKAGES = 60;

const TOOLS: [Role, RegExp][] = [
  ['test', oneOf`jest vitest _?mocha ava tap tape jasmine uvu borp qunit lab tstyche`],
  ['typecheck', oneOf`tsd vue-tsc svelte-check flow`],
  ['lint', oneOf`eslint xo standard biome oxlint oxfmt prettier dprint stylelint jshint knip publint`],
  ['build', oneOf`tsup tsdown rollup rolldown webpack esbuild unbuild babel swc microbundle tshy`],
];
const COVERAGE = oneOf`nyc c8 istanbul`;
const VALUED = oneOf`--prefix --cwd --dir -C --filter -F --workspace --loglevel --reporter -p --package --concurrency --scope --ignore`;
const EVERYWHERE = oneOf`-r --recursive -ws --workspaces? --workspace=.* workspaces? --filter.* -F`;
const INSTALLS = oneOf`ci i install clean-install`;
const SAMPLE = /(^|\/)_*(examples?|tests?|fixtures?|e2e)_*\//;
/** A script's shell has neither `-e` nor `pipefail`. */
const HIDES_FAILURE = /(;\s*(echo|true|exit 0)|(?<!\|)\|\s*tee)\b[^&;|]{0,200}$/;
/** With these, an install does not fetch a browser. */
const SKIPS_DOWNLOAD = /_SKIP_\w*DOWNLOAD$|^CYPRESS_INSTALL_BINARY$/;
const CHANGES_PACKAGES = oneOf`add up update upgrade remove rm uninstall link dedupe`;

/** A script such as `dev:prepare` makes what later steps need. Plain `prepare` is part of the install. */
const asBuild = (name: string): string =>
  /\Wprepare$|^prepare\W|(^|\W)codegen(\W|$)/.test(name) && !roleOfName(name) ? 'build' : name;

/** The package that a folder is in, and the folder where its dependencies are installed. */
async function homeOf(folder: string, reader: Reader): Promise<{ own: string; root: string } | undefined> {
  const packages = upFrom(folder).filter((each) => hasAny(reader.at(each), 'package.json'));
  const [own] = packages;
  if (own === undefined) return undefined;
  for (const root of packages) {
    const project = reader.at(root);
    const isWorkspace = hasAny(project, 'pnpm-workspace.yaml') || dig(await manifestOf(project), 'workspaces');
    if (isWorkspace || (root === own && isInstallRoot(project))) return { own, root };
  }
  return { own, root: own };
}

const scriptsOf = async (project: RepoFiles): Promise<Map<string, string>> =>
  new Map(
    entriesOf(dig(await manifestOf(project), 'scripts')).flatMap(([name, body]) =>
      typeof body === 'string' ? [[name, body] as const] : [],
    ),
  );

const packagesIn = (root: string, reader: Reader): string[] =>
  reader
    .at(root)
    .paths.filter((path) => /^([^/]+\/){1,3}package\.json$/.test(path))
    .filter((path) => !/(^|\/)(node_modules|_*fixtures_*|tests?|templates?)\//.test(path))
    .slice(0, MAX_PACKAGES)
    .map((path) => pathIn(root, posix.dirname(path)));

/** A package.json's view of one command. */
class Package {
  private constructor(
    private readonly command: Command,
    private readonly reader: Reader,
    private readonly home: { own: string; root: string },
    private readonly manager: string,
    private readonly needs: Need[],
  ) {}

  static async around(command: Command, folder: string, reader: Reader): Promise<Package | undefined> {
    const home = await homeOf(folder, reader);
    if (!home) return undefined;
    const project = reader.at(home.root);
    const needs = stepsIn(home.root, pathIn(home.root, 'package.json'), await javascriptSetup(project));
    return new Package(command, reader, home, (await managerOf(project)).manager, needs);
  }

  /** A call of npm, pnpm, Yarn or Bun. */
  async managed(): Promise<Reading> {
    const { command, reader, home } = this;
    const [program = '', ...given] = command.words;
    // For pnpm, -w is the workspace's root.
    const args = given.map((word) => (program === 'npm' && word === '-w' ? '--workspace' : word));
    const [verb = 'install', ...rest] = afterOptions(args, VALUED);
    const operands = operandsOf(rest, VALUED);
    if (CHANGES_PACKAGES.test(verb) || (INSTALLS.test(verb) && operands.length > 0)) {
      const isManager = operands.every((name) => /^(npm|pnpm|yarn|corepack)(@|$)/.test(name));
      return isManager ? NOTHING : skip(command, 'cannot run', 'it installs what the repo does not declare');
    }
    if (INSTALLS.test(verb)) {
      // Such a project depends on what the script has just built, so set-up cannot install it.
      if (reader.isInside && SAMPLE.test(home.root)) return skip(command, 'cannot run', 'it needs the network');
      const flags =
        program === this.manager ? args.filter((word) => /^--(legacy-peer-deps|force|ignore-engines)$/.test(word)) : [];
      const env = Object.fromEntries(Object.entries(command.env).filter(([name]) => SKIPS_DOWNLOAD.test(name)));
      const steps = await javascriptSetup(reader.at(home.root), { flags, env });
      return merged({ needs: stepsIn(home.root, pathIn(home.root, 'package.json'), steps) });
    }
    if (program !== this.manager && program !== 'npm') {
      return skip(command, 'cannot run', `the repo does not declare ${program}`);
    }
    if (program === 'bun' && verb === 'test') return check(NAME, 'test', command, this.needs);
    const isEverywhere = args.some((word) => EVERYWHERE.test(word));
    if (verb === 'exec' || verb === 'x') return this.tool(afterOptions(rest, VALUED), command);
    const name = /^workspaces?$/.test(verb)
      ? operands.find((word, at) => at > 0 && word !== 'run')
      : /^run(-script)?$/.test(verb)
        ? operands[0]
        : verb.replace(/^t$/, 'test');
    if (isEverywhere) return this.everywhere(name ? [name] : [], command, args);
    const scripts = await scriptsOf(reader.at(home.own));
    if (name !== undefined && scripts.has(name)) return this.script(name, scripts, command);
    if (args.includes('--if-present')) return NOTHING;
    return program === 'npm' ? unknown(command) : this.tool([verb, ...rest], command);
  }

  private inside(name: string, scripts: Map<string, string>, place: Place): Promise<Reading> {
    const names = this.command.words.includes('--ignore-scripts') ? [name] : [`pre${name}`, name, `post${name}`];
    const bodies = names.map((each) => (scripts.get(each) ?? '').replace(HIDES_FAILURE, ' || true'));
    const commands = bodies.flatMap((body) => commandsIn(body, place));
    return this.reader.readInside(`script ${place.folder} ${name}`, commands);
  }

  private async script(name: string, scripts: Map<string, string>, call: Command): Promise<Reading> {
    const inside = await this.inside(name, scripts, { folder: this.home.own, env: call.env });
    const rewrites = /^(format|fmt|prettier)$/.test(name) && / (--write|-w)\b/.test(scripts.get(name) ?? '');
    if (rewrites && !call.words.includes('--check')) return skip(call, 'unknown', 'it only rewrites files');
    return wrapping(call, asBuild(name), inside, { kind: NAME, needs: this.needs });
  }

  /** Scripts that run in a workspace's packages. */
  private async everywhere(names: string[], call: Command, args = call.words): Promise<Reading> {
    const filters = valuesOf(args, /^(--filter|-F|--scope|--workspace|--projects|workspace)$/).flatMap((each) =>
      each.split(','),
    );
    const exclusions = valuesOf(call.words, /^--(exclude|ignore)$/).flatMap((each) => each.split(','));
    const calls: Command[] = [];
    for (const folder of packagesIn(this.home.root, this.reader)) {
      const project = this.reader.at(folder);
      const known = [wayTo(this.home.root, folder), ...strings([dig(await manifestOf(project), 'name')])];
      // Of a pattern, the plain start is heeded.
      const fits = (pattern: string): boolean =>
        known.some(
          (each) =>
            each.replace(/^@\w+\//, '') === pattern || each.startsWith(pattern.replace(/^[!{./]+|[*{}].*|\.{3}$/g, '')),
        );
      const [unwanted, wanted] = [
        filters.filter((each) => each.startsWith('!')),
        filters.filter((each) => !each.startsWith('!')),
      ];
      if ([...unwanted, ...exclusions].some(fits) || (wanted.length > 0 && !wanted.some(fits))) continue;
      const scripts = await scriptsOf(project);
      calls.push(
        ...names
          .filter((name) => scripts.has(name))
          .map((name) => commandOf({ folder, env: call.env }, this.manager, 'run', name)),
      );
    }
    const inside = await this.reader.readInside(`everywhere ${call.words.join()}`, calls);
    const name = names.find((each) => roleOfName(each) === 'test') ?? names[0] ?? '';
    // Nx has targets that are no scripts.
    const isNx = call.words.includes('nx');
    const all = wrapping(call, asBuild(name), isNx && calls.length === 0 ? unknown(call) : inside, {
      kind: NAME,
      needs: this.needs,
    });
    const isCloud = isNx && /nxCloud|nx-cloud/.test(await skim(this.reader.at(this.home.root), 'nx.json'));
    return isCloud ? { ...all, checks: all.checks.map((part) => ({ ...part, via: ['NX_NO_CLOUD=true'] })) } : all;
  }

  /** npm-run-all and its like, which run the package's own scripts by patterns. */
  private async several(patterns: string[], call: Command): Promise<Reading> {
    const names = [...(await scriptsOf(this.reader.at(this.home.own))).keys()];
    const fits = (pattern: string, name: string): boolean =>
      pattern.includes('*') ? name.startsWith(pattern.split('*')[0] ?? '') : name === pattern.split(' ')[0];
    const calls = patterns.flatMap((pattern) => {
      const found = names.filter((name) => fits(pattern.replace(/^(npm|pnpm|yarn):/, ''), name));
      return found.length > 0
        ? found.map((name) => commandOf(call, this.manager, 'run', name))
        : commandsIn(pattern, call);
    });
    return this.reader.readInside(`several ${this.home.own} ${patterns.join()}`, calls);
  }

  private async declares(tool: string): Promise<boolean> {
    const wanted = new RegExp(
      `(^|[/@])${{ tsc: 'typescript', 'run-s': 'npm-run-all', 'run-p': 'npm-run-all' }[tool] ?? tool.replace(/\W/g, '.')}`,
    );
    for (const folder of [this.home.own, this.home.root]) {
      const manifest = await manifestOf(this.reader.at(folder));
      const names = ['dependencies', 'devDependencies'].flatMap((key) => entriesOf(dig(manifest, key)));
      if (names.some(([name]) => wanted.test(name))) return true;
    }
    return false;
  }

  /** A program from the dependencies. Without `call`, a script runs it by its bare name. */
  async tool(words: string[], call?: Command): Promise<Reading> {
    const tool = posix.basename(unquoted(words[0] ?? '')).replace(/\.[cm]?js$/, '');
    const args = words.slice(1);
    const launcher =
      this.manager === 'npm' ? ['npx', '--no', '--'] : [this.manager, this.manager === 'pnpm' ? 'exec' : 'run'];
    const command = call ?? { ...this.command, words: words[0]?.includes('/') ? words : [...launcher, ...words] };
    if (/^(npx|bunx)$/.test(call?.words[0] ?? '') && call && !this.reader.isInside && !(await this.declares(tool))) {
      return skip(call, 'cannot run', `the repo does not declare ${tool}`);
    }
    if (tool === 'nx' && args[0] === 'affected') {
      // It needs another branch to compare with, and passes when it finds nothing to do.
      const all = await this.tool(['nx', 'run-many', ...args.slice(1).filter((word) => !/^--(base|head)=/.test(word))]);
      return merged(all, skip(this.command, 'replaced', 'nx run-many checks every project instead'));
    }
    if (/^(turbo|lerna|nx)$/.test(tool)) {
      const names = operandsOf(args, VALUED);
      const targets = [...names, ...valuesOf(args, /^(-t|--targets?)$/)].flatMap((name) => name.split(','));
      return this.everywhere(
        targets.filter((name) => !/^run(-many)?$/.test(name)),
        command,
      );
    }
    if (/^(npm-run-all2?|run-[sp]|concurrently)$/.test(tool))
      return this.several(operandsOf(args, /^(-[nc]|--names)$/), command);
    const role = await this.roleOf(tool, args.map(unquoted));
    if (role === 'browser') return skip(this.command, 'cannot run', 'it needs a browser');
    return role ? check(NAME, role, command, this.needs) : unknown(this.command);
  }

  private async roleOf(tool: string, args: string[]): Promise<Role | 'browser' | undefined> {
    if (COVERAGE.test(tool)) return /^(report|merge|check-coverage)$/.test(args[0] ?? '') ? undefined : 'test';
    if (tool === 'tsc') return args.includes('--noEmit') ? 'typecheck' : 'build';
    if (tool === 'vitest' && !args.some((word) => /^(--project|--config|-c$|--browser)/.test(word))) {
      const project = this.reader.at(this.home.own);
      const settings = project.files.find((name) => name.startsWith('vitest.config.'));
      if (settings && /browser:\s*\{[^{}]{0,300}enabled:\s*true/.test(await skim(project, settings))) return 'browser';
    }
    return TOOLS.find(([, names]) => names.test(tool))?.[0];
  }

  node(): Reading {
    const { command, needs } = this;
    const args = command.words.slice(1).map(unquoted);
    if (args.includes('--test')) {
      // With no file to find, it passes.
      const hasTests = this.reader.at(command.folder).paths.some((path) => /test|spec/.test(path));
      return hasTests ? check(NAME, 'test', command, needs) : NOTHING;
    }
    const [file = ''] = operandsOf(args, /^(-r|--require|--import|--loader|--conditions)$/);
    const isTest = /(^|\/)(tests?|jest|mocha)\b|\.test\./.test(file);
    return isTest ? check(NAME, 'test', command, needs) : unknown(command);
  }
}

const SCRIPTS = [
  ['lint:check', 'lint:ci', 'lint'],
  ['format:check', 'check:format', 'fmt:check', 'prettier:check'],
  ['build'],
  ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'test:types'],
  ['test', 'test:unit', 'test:ci', 'test:node'],
];

export const javascript: Toolchain = {
  name: NAME,
  manifests: ['package.json'],
  setup: javascriptSetup,

  async usual(project, from) {
    const [scripts, { manager }] = [await scriptsOf(project), await managerOf(project)];
    const isWorkspace = hasAny(project, 'pnpm-workspace.yaml') || dig(await manifestOf(project), 'workspaces');
    const inPackages = {
      npm: 'npm run % --workspaces --if-present',
      pnpm: 'pnpm -r run %',
      bun: "bun run --filter '*' %",
    };
    const everywhere =
      manager !== 'yarn'
        ? inPackages[manager]
        : hasAny(project, '.yarnrc.yml')
          ? 'yarn workspaces foreach -At run %'
          : inPackages.npm;
    const commands = SCRIPTS.flatMap((names) => [
      ...names.filter((name) => scripts.has(name)).map((name) => `${manager} run ${name}`),
      ...(isWorkspace && /^(test|build)$/.test(names[0] ?? '') ? [everywhere.replace('%', names[0] ?? '')] : []),
    ]);
    // A workspace's packages import one another's builds.
    const isEarly = (command: string): number => Number(Boolean(isWorkspace) && / build\b/.test(command));
    return { from, commands: commands.sort((a, b) => isEarly(b) - isEarly(a)) };
  },

  async read(command, reader) {
    const [program = '', ...args] = command.words;
    if (program === 'corepack') return NOTHING;
    if (program === 'deno') return skip(command, 'cannot run', 'the repo does not declare deno');
    const isManager = /^(npm|pnpm|yarn|bun)$/.test(program);
    const folder = isManager
      ? valuesOf(args, /^(--prefix|--cwd|--dir|-C)$/).reduce(folderAfter, command.folder)
      : command.folder;
    const isTool = [
      COVERAGE,
      /^(tsc|turbo|lerna|nx|npm-run-all2?|run-[sp]|concurrently)$/,
      ...TOOLS.map(([, names]) => names),
    ].some((names) => names.test(posix.basename(program)));
    if (!isManager && !isTool && !/^(npx|bunx|node|tsx)$/.test(program)) return undefined;
    const own = await Package.around(command, folder, reader);
    if (!own) return program === 'node' && args.includes('--test') ? check(NAME, 'test', command) : undefined;
    if (isManager) return own.managed();
    if (isTool) return own.tool(command.words);
    if (program === 'node' && args[0] === '--run')
      return reader.read({ ...command, words: ['npm', 'run', ...args.slice(1)] });
    return /^(node|tsx)$/.test(program) ? own.node() : own.tool(afterOptions(args, VALUED), command);
  },
};
