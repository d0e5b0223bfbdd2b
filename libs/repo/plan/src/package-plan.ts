import { posix } from 'node:path';
import { quoted, readRepoFile, REPO_FILE, suggestion } from '@zombie/bundle';
import { BadInput, type Inferred, type Plan, type RepoSettings } from '@zombie/contracts';
import { inFolder, pathIn, upFrom, viewOf, withFiles } from './folders';
import { planRepo, type PlanInput } from './plan-repo';
import { hasAny, skim, type RepoFiles } from './repo-files';
import { membershipOf, type Membership } from './workspaces';

type Planned = Awaited<ReturnType<typeof planRepo>>;

const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.py|Pipfile|tox\.ini|Cargo\.toml|go\.mod|go\.work|pom\.xml|(build|settings)\.gradle(\.kts)?|Gemfile|composer\.json)$/;
const TASKS = /^(\.zombie\.ya?ml|(GNUm|m|M)akefile|\.?[jJ]ustfile)$/;
const SET_UP = 'set-up';

/** Below the top, most of CMake's files are only a part of another. */
const hasManifest = async (view: RepoFiles): Promise<boolean> =>
  view.files.some((name) => MANIFEST.test(name)) ||
  (hasAny(view, 'CMakeLists.txt') && /^\s*project\s*\(/im.test(await skim(view, 'CMakeLists.txt')));

const named = (folder: string, message: string): string =>
  message.replace(/^(?=\.zombie\.ya?ml)/gim, () => pathIn(folder, ''));

async function settingsIn(repo: RepoFiles, folder: string): Promise<RepoSettings> {
  const file = await readRepoFile(viewOf(repo, folder)).catch((error: unknown) => {
    throw error instanceof BadInput ? new BadInput(named(folder, error.message)) : error;
  });
  const fromTop = (glob: string): string =>
    glob.trim().replace(/^(!?)(?:\.?\/)?/, (_, not: string) => not + pathIn(folder.replace(/[^\w/.-]/g, '\\$&'), ''));
  return {
    ...file,
    judge_files: file.judge_files?.map(fromTop),
    services: file.services?.map(({ command, ready }) => ({
      command: inFolder(folder, command),
      ...(ready && { ready: inFolder(folder, ready) }),
    })),
  };
}

/** All but set-up and the gates is handed down. The inner settings win. */
const over = (outer: RepoSettings, inner: RepoSettings): RepoSettings => ({
  ...outer,
  ...Object.fromEntries(Object.entries(inner).filter(([, value]) => value !== undefined)),
  env: { ...outer.env, ...inner.env },
  judge_files: [...(outer.judge_files ?? []), ...(inner.judge_files ?? [])],
});

const foundIn = (folder: string, { inferred = [] }: Plan): Inferred[] =>
  inferred.map((item) => ({ ...item, from: item.from.replace(/^|(?<=, )/g, () => pathIn(folder, '')) }));

const isSetup = ({ what, left_out }: Inferred): boolean => what === SET_UP && !left_out;

/** The plan of a folder around the package, of which only set-up is wanted. So it need not have any gate. */
async function outerPlan(repo: RepoFiles, folder: string): Promise<Plan | undefined> {
  for (const gates of [[], ['lint', 'test', 'build'].map((name) => ({ name, command: 'true' }))]) {
    const planned = await planRepo({ flags: { env: {}, gates }, profile: { env: {} }, repo: viewOf(repo, folder) });
    if ('plan' in planned) return planned.plan;
  }
  return undefined;
}

/** A set-up that was not named for the package: that of the folder which serves it, and then its own. */
async function setupFor(
  repo: RepoFiles,
  { folder, own, member, files }: { folder: string; own: Plan; member?: Membership; files: Map<string, RepoSettings> },
): Promise<Pick<Plan, 'setup' | 'inferred' | 'env'>> {
  let root = member?.root ?? [...files].find(([, file]) => file.setup !== undefined)?.[0];
  if (root === undefined && !(await hasManifest(viewOf(repo, folder)))) {
    for (const above of upFrom(folder).slice(1)) if (await hasManifest(viewOf(repo, above))) root ??= above;
  }
  const outer = root === undefined ? undefined : await outerPlan(repo, root);
  const keepsOwn = !member || /^make (-B )?setup$/.test(own.setup ?? '');
  const steps = [
    outer?.setup && inFolder(root ?? '', outer.setup),
    ...(member?.setup ?? []),
    keepsOwn && own.setup && inFolder(folder, own.setup),
  ].filter((step) => typeof step === 'string');
  const isWritten = root !== undefined && files.get(root)?.setup;
  const sources = [
    ...(isWritten ? [pathIn(root ?? '', REPO_FILE)] : []),
    ...[...(outer ? foundIn(root ?? '', outer) : []), ...(keepsOwn ? foundIn(folder, own) : [])]
      .filter(isSetup)
      .map(({ from }) => from),
  ];
  // In a chain of &&, a step's own "set -e" would have no effect.
  const script = ['set -e', ...steps.map((step) => (step.includes('\n') ? `(\n${step}\n)` : `(${step})`))].join('\n');
  return {
    setup: steps.length > 1 ? script : (steps[0] ?? null),
    env: { ...outer?.env, ...own.env },
    inferred: [
      ...(sources.length > 0 ? [{ what: SET_UP, from: sources.join(', ') }] : []),
      ...foundIn(folder, own).filter((item) => !isSetup(item)),
    ],
  };
}

async function planFolder({ flags, profile, repo }: PlanInput, folder: string): Promise<Planned> {
  const files = new Map<string, RepoSettings>();
  for (const each of upFrom(folder)) files.set(each, await settingsIn(repo, each));
  const handedDown = { ...[...files.values()].reduceRight(over), setup: undefined, gates: undefined };
  const settings = over(handedDown, profile);
  const member = await membershipOf(repo, folder);
  const planned = await planRepo({ flags, profile: settings, repo: member?.view ?? viewOf(repo, folder) });
  if ('refusal' in planned) {
    return { refusal: { ...planned.refusal, message: `In the package ${folder}: ${planned.refusal.message}` } };
  }
  const own = planned.plan;
  const isInferred = (name: string): boolean => own.inferred?.some(({ what }) => what === name) ?? false;
  const isSetupNamed = (flags.setup ?? profile.setup ?? files.get(folder)?.setup) !== undefined;
  const { inferred = [], ...setup } = isSetupNamed
    ? { setup: own.setup && inFolder(folder, own.setup), inferred: foundIn(folder, own) }
    : await setupFor(repo, { folder, own, member, files });
  return {
    plan: {
      ...own,
      ...setup,
      package: folder,
      inferred: inferred.length > 0 ? inferred : undefined,
      ...(own.guard && { guard: { judge_files: settings.judge_files ?? [] } }),
      gates: own.gates.map(({ command, ...gate }) => ({
        ...gate,
        command: inFolder(folder, member && isInferred(gate.name) ? member.fit(command) : command),
      })),
    },
  };
}

function folderOf(repo: RepoFiles, typed: string): string {
  const folder = posix.normalize(`./${typed}/`).replace(/^\.\/$|\/$/, '');
  if (folder === '' || repo.paths.some((path) => path.startsWith(`${folder}/`))) return folder;
  const packages = repo.paths.filter((path) => MANIFEST.test(posix.basename(path))).map(posix.dirname);
  throw new BadInput(
    `The base commit has no folder ${quoted(typed)}. Give the package's path from the top of the repo. ${suggestion(folder, [...new Set(packages)].slice(0, 20))}`.trim(),
  );
}

/**
 * The plan for the package that the flags or the profile name, or else for the whole repo. A folder with nothing of its
 * own that tests it gets the plan of the nearest one above it. Every command of the plan starts at the top of the repo.
 */
export async function planPackage({ flags, profile, repo: base }: PlanInput): Promise<Planned> {
  const drafts = Object.entries(flags.settings_files ?? {});
  const repo = withFiles(base, new Map(drafts.map(([path, text]) => [path, text === null ? null : Buffer.from(text)])));
  try {
    let passedOver: Planned | undefined;
    for (const folder of upFrom(folderOf(repo, flags.package ?? profile.package ?? '')).slice(0, -1)) {
      const view = viewOf(repo, folder);
      if (!view.files.some((name) => TASKS.test(name)) && !(await hasManifest(view))) continue;
      const planned = await planFolder({ flags, profile, repo }, folder);
      if ('plan' in planned || planned.refusal.label !== 'gate_missing' || hasAny(view, REPO_FILE)) return planned;
      passedOver ??= planned;
    }
    const whole = await planRepo({ flags, profile, repo });
    return 'refusal' in whole && whole.refusal.label === 'gate_missing' ? (passedOver ?? whole) : whole;
  } catch (error) {
    if (error instanceof BadInput) return { refusal: { label: 'repo_invalid', message: error.message } };
    throw error;
  }
}
