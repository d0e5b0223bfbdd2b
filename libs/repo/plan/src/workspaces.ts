import { isMapping } from '@zombie/bundle';
import picomatch from 'picomatch';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { pathIn, upFrom, viewOf, wayTo, withFiles } from './folders';
import { dig, hasAny, skim, skimData, strings, type RepoFiles } from './repo-files';
import { shellWord } from './shell-word';
import { managerOf } from './toolchains/javascript-setup';
import { pythonManagerOf } from './toolchains/python-project';

/** A package's place in a workspace, which is set up as a whole at its `root`. */
export interface Membership {
  root: string;
  /** The package's folder, with the root's files that say which tools it uses. */
  view: RepoFiles;
  /** Fits a command that was inferred for that view to its place. */
  fit(command: string): string;
  /** What the package needs after the root's set-up. */
  setup: SetupStep[];
  /** Its own set-up follows the root's, which otherwise stands for it. */
  isSetUpToo?: boolean;
}

/** A part of set-up, with the folder that it runs in and the files that it comes from. */
export type SetupStep = { folder: string; command: string; from: string[] };

interface Place {
  repo: RepoFiles;
  root: string;
  folder: string;
  /** From the root to the package. */
  inner: string;
  atRoot: RepoFiles;
  own: RepoFiles;
}

type Kind = (place: Place) => Promise<Partial<Membership> | undefined>;

function matcherOf(globs: string[], excluded: string[] = []): (path: string) => boolean {
  const tidy = (glob: string): string => glob.replace(/^!?(\.\/)?|\/+$/g, '') || '.';
  const ignore = [...excluded, ...globs.filter((glob) => glob.startsWith('!'))].map(tidy);
  return picomatch(globs.filter((glob) => !glob.startsWith('!')).map(tidy), { ignore, windows: false });
}

async function borrowing({ own, atRoot }: Place, ...names: string[]): Promise<RepoFiles> {
  const lent = names.filter((name) => hasAny(atRoot, name));
  const bytes = await Promise.all(lent.map((name) => atRoot.read(name)));
  return withFiles(own, new Map(lent.map((name, at) => [name, bytes[at] ?? new Uint8Array()])));
}

/** The members that a package depends on and that have a build, each after those that it needs. */
async function builtFirst({ atRoot, inner }: Place, isMember: (path: string) => boolean): Promise<string[]> {
  const folders = atRoot.paths.flatMap((path) => /^(.+)\/package\.json$/s.exec(path)?.[1] ?? []).filter(isMember);
  const manifests = new Map<string, unknown>();
  for (const folder of folders) manifests.set(folder, await skimData(atRoot, `${folder}/package.json`, JSON.parse));
  const named = new Map(folders.map((folder) => [dig(manifests.get(folder), 'name'), folder]));
  const seen = new Set([inner]);
  const needsOf = (folder: string): string[] =>
    ['dependencies', 'devDependencies', 'peerDependencies']
      .flatMap((key) => Object.keys(dig(manifests.get(folder), key) ?? {}))
      .flatMap((name) => {
        const needed = named.get(name);
        return needed === undefined || seen.size === seen.add(needed).size ? [] : [...needsOf(needed), needed];
      });
  return needsOf(inner).filter((folder) => dig(manifests.get(folder), 'scripts', 'build'));
}

const javascript: Kind = async (place) => {
  const { own, atRoot, root, inner } = place;
  if (!hasAny(own, 'package.json')) return undefined;
  const manifest = await skimData(atRoot, 'package.json', JSON.parse);
  const ofPnpm = strings(dig(await skimData(atRoot, 'pnpm-workspace.yaml', parseYaml), 'packages'));
  const listed = dig(manifest, 'workspaces');
  const isMember = matcherOf(ofPnpm.length > 0 ? ofPnpm : strings(isMapping(listed) ? listed.packages : listed));
  if (!isMember(inner)) return undefined;
  const { manager, pinned = '0.0.0' } = await managerOf(atRoot);
  const mine = await skimData(own, 'package.json', JSON.parse);
  const merged = Buffer.from(JSON.stringify({ ...(isMapping(mine) && mine), packageManager: `${manager}@${pinned}` }));
  const from = [pathIn(place.folder, 'package.json')];
  const needed = (await builtFirst(place, isMember)).map((folder) => pathIn(root, folder));
  return {
    view: withFiles(own, new Map([['package.json', merged]])),
    setup: needed.map((folder) => ({ folder, command: `${manager} run build`, from })),
  };
};

/** Cargo takes any crate below a workspace for a member, unless one of them says otherwise. */
const cargo: Kind = async (place) => {
  const { own, atRoot, inner } = place;
  if (!hasAny(own, 'Cargo.toml') || dig(await skimData(own, 'Cargo.toml', parseToml), 'workspace')) return undefined;
  const workspace = dig(await skimData(atRoot, 'Cargo.toml', parseToml), 'workspace');
  if (!workspace || upFrom(inner).some(matcherOf(strings(dig(workspace, 'exclude'))))) return undefined;
  return { view: await borrowing(place, 'Cargo.lock'), fit: (command) => command.replace(/ --workspace\b/g, '') };
};

const uv: Kind = async (place) => {
  const { own, atRoot, inner } = place;
  if (!hasAny(own, 'pyproject.toml')) return undefined;
  const workspace = dig(await skimData(atRoot, 'pyproject.toml', parseToml), 'tool', 'uv', 'workspace');
  if (!matcherOf(strings(dig(workspace, 'members')), strings(dig(workspace, 'exclude')))(inner)) return undefined;
  const fit = (command: string): string => command.replaceAll('uv sync', 'uv sync --inexact');
  const view = await borrowing(place, 'uv.lock');
  // With no lockfile the package would pass for pip's, and pip would look for its siblings in the registry.
  const mark = (await pythonManagerOf(view)) === 'uv' ? '' : '\n[tool.uv.sources]\n';
  const marked = Buffer.from((await skim(own, 'pyproject.toml')) + mark);
  // It may have groups and extras of its own.
  return { view: withFiles(view, new Map([['pyproject.toml', marked]])), fit, isSetUpToo: true };
};

const maven: Kind = async (place) => {
  const { repo, own, atRoot, root, folder, inner } = place;
  const lists = async (parent: string, child: string): Promise<boolean> => {
    const modules = (await skim(repo, pathIn(parent, 'pom.xml'))).matchAll(/<module>\s*(?:\.\/)?([^<]*?)\/?\s*<\//g);
    for (const [, name = ''] of modules) {
      const module = pathIn(parent, name);
      if (name && (module === child || (child.startsWith(`${module}/`) && (await lists(module, child))))) return true;
    }
    return false;
  };
  if (!hasAny(own, 'pom.xml') || !hasAny(atRoot, 'pom.xml') || !(await lists(root, folder))) return undefined;
  // Only from the root does Maven build the modules that this one depends on.
  const select = ` -f ${shellWord(`${wayTo(folder, root)}/pom.xml`)} -pl ${shellWord(inner)} -am`;
  const program = hasAny(atRoot, 'mvnw') ? `${wayTo(folder, root)}/mvnw` : 'mvn';
  return { fit: (command) => command.replace(/(?<![\w/.-])(?:\.\/mvnw|mvn)(?= )/g, () => program + select) };
};

const gradle: Kind = async (place) => {
  const { own, atRoot, root, folder } = place;
  const has = (repo: RepoFiles, stem: string): boolean => hasAny(repo, `${stem}.gradle`, `${stem}.gradle.kts`);
  if (!has(own, 'build') || has(own, 'settings') || !has(atRoot, 'settings')) return undefined;
  return {
    view: await borrowing(place, 'gradlew'),
    fit: (command) => command.replaceAll('./gradlew', `${wayTo(folder, root)}/gradlew`),
  };
};

/** Go needs none of this: in any module of a go.work, it finds that file and fetches for all of them. */
const KINDS = [javascript, cargo, uv, maven, gradle];

/** The outermost workspace that the package in `folder` belongs to, if any. */
export async function membershipOf(repo: RepoFiles, folder: string): Promise<Membership | undefined> {
  const own = viewOf(repo, folder);
  for (const root of upFrom(folder).slice(1).reverse()) {
    const place = { repo, root, folder, inner: wayTo(root, folder), atRoot: viewOf(repo, root), own };
    for (const kind of KINDS) {
      const found = await kind(place);
      if (found) return { root, view: own, fit: (command) => command, setup: [], ...found };
    }
  }
  return undefined;
}
