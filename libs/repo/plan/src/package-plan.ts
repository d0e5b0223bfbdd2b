import { posix } from 'node:path';
import { quoted, readRepoFile, REPO_FILE, suggestion } from '@zombie/bundle';
import { BadInput, type Inferred, type Plan, type RepoSettings } from '@zombie/contracts';
import { inFolder, pathIn, upFrom, viewOf, wayTo, withFiles } from './folders';
import { MAKE_GATES } from './infer/defaults';
import { HOOKS_GATE, inferHooks } from './infer/hooks';
import { targetsIn } from './infer/tasks';
import { planRepo, type PlanInput } from './plan-repo';
import { hasAny, skim, type RepoFiles } from './repo-files';
import { membershipOf, type Membership, type SetupStep } from './workspaces';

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

/** As one command that starts in `start`. In a chain of &&, a step's own "set -e" would have no effect. */
function scriptOf(steps: readonly SetupStep[], start: string): string | undefined {
  const commands = steps.map(({ folder, command }) => inFolder(wayTo(start, folder), command));
  if (commands.length < 2) return commands[0];
  return ['set -e', ...commands.map((each) => (/[\n#]/.test(each) ? `(\n${each}\n)` : `( ${each} )`))].join('\n');
}

function setupIn(folder: string, plan: Plan | undefined): SetupStep[] {
  if (!plan?.setup) return [];
  const from = foundIn(folder, plan).find(isSetup)?.from ?? pathIn(folder, REPO_FILE);
  return [{ folder, command: plan.setup, from: from.split(', ') }];
}

/** Of the workspace's root, or else of the nearest folder above that names one or has the package's manifest. */
async function outerSetup({ repo, folder, member, files }: Package): Promise<SetupStep[]> {
  let root = member?.root ?? [...files].find(([, file]) => file.setup !== undefined)?.[0];
  if (root === undefined && !(await hasManifest(viewOf(repo, folder)))) {
    for (const above of upFrom(folder).slice(1)) if (await hasManifest(viewOf(repo, above))) root ??= above;
  }
  if (root === undefined) return [];
  // Only its set-up is wanted, so it need not have any gate.
  for (const gates of [[], MAKE_GATES.map((name) => ({ name, command: 'true' }))]) {
    const input = { flags: { env: {}, gates }, profile: { env: {}, hooks: false }, repo: viewOf(repo, root) };
    const planned = await planRepo(input);
    if ('plan' in planned) return [...setupIn(root, planned.plan), ...(member?.setup ?? [])];
  }
  return [];
}

interface Package {
  repo: RepoFiles;
  folder: string;
  member: Membership | undefined;
  /** By folder, from the package's up to the top. */
  files: ReadonlyMap<string, RepoSettings>;
}

/** A set-up that nobody named. Its `command` is for the package's own file, and left out if all of it is shared. */
async function impliedSetup(place: Package, own: Plan): Promise<{ steps: SetupStep[]; command?: string }> {
  const { folder, member } = place;
  const isServed = member && !member.isSetUpToo && !/^make (-B )?setup\b/.test(own.setup ?? '');
  const mine = isServed ? [] : setupIn(folder, { ...own, setup: own.setup && (member?.fit(own.setup) ?? own.setup) });
  const steps = [...(await outerSetup(place)), ...mine];
  return { steps, command: mine.length > 0 ? scriptOf(steps, folder) : undefined };
}

async function planFolder({ flags, profile, repo }: PlanInput, folder: string): Promise<Planned> {
  const files = new Map<string, RepoSettings>();
  for (const each of upFrom(folder)) files.set(each, await settingsIn(repo, each));
  const file = files.get(folder);
  const settings = over({ ...[...files.values()].reduceRight(over), setup: undefined, gates: undefined }, profile);
  const member = await membershipOf(repo, folder);
  const view = member?.view ?? viewOf(repo, folder);
  const planned = await planRepo({ flags, profile: { ...settings, hooks: false }, repo: view });
  if ('refusal' in planned) {
    return { refusal: { ...planned.refusal, message: `In the package ${folder}: ${planned.refusal.message}` } };
  }
  const own = planned.plan;
  const isInferred = (name: string): boolean => own.inferred?.some(({ what }) => what === name) ?? false;
  const isListed = (profile.gates ?? file?.gates) !== undefined;
  const isTested = isInferred('test') || flags.gates.some(({ command }) => command.trim() !== '');
  if (!isListed && !isTested && !(await targetsIn(view)).byName.has('test')) {
    const message = `Nothing tests the package ${folder}. Give its Makefile a target "test", or list its gates in ${pathIn(folder, REPO_FILE)}.`;
    return { refusal: { label: 'gate_missing', message } };
  }

  const namedSetup = flags.setup ?? profile.setup ?? file?.setup;
  const { steps, command } =
    namedSetup === undefined
      ? await impliedSetup({ repo, folder, member, files }, own)
      : { steps: setupIn(folder, own).map((step) => ({ ...step, from: [] })), command: undefined };
  // Hooks are the whole repo's, and run at its top.
  const wantsHooks =
    (settings.hooks ?? (!isListed && namedSetup?.trim() !== '')) &&
    ![...flags.gates, ...own.gates].some(({ name }) => name === HOOKS_GATE);
  const { hooks } = wantsHooks ? await inferHooks(repo) : { hooks: undefined };
  const all = [...steps, ...(hooks?.setup ?? []).map((each) => ({ folder: '', command: each, from: [] }))];
  const sources = [...new Set(steps.flatMap(({ from }) => from))].join(', ');
  const inferred = [
    ...(sources ? [{ what: SET_UP, from: sources, command }] : []),
    ...(hooks ? [{ what: HOOKS_GATE, from: hooks.from }] : []),
    ...foundIn(folder, own).filter((item) => !isSetup(item)),
  ];
  const gates = own.gates.map((gate) => ({
    ...gate,
    command: inFolder(folder, member && isInferred(gate.name) ? member.fit(gate.command) : gate.command),
  }));
  const first = hooks
    ? gates.slice(0, 1).map((gate) => ({ ...gate, name: HOOKS_GATE, command: `set -e\n${hooks.command}` }))
    : [];
  return {
    plan: {
      ...own,
      package: folder,
      setup: scriptOf(all, '') ?? null,
      gates: [...first, ...gates],
      inferred: inferred.length > 0 ? inferred : undefined,
      ...(own.guard && { guard: { judge_files: settings.judge_files ?? [] } }),
    },
  };
}

function folderOf(repo: RepoFiles, typed: string): string {
  const folder = posix.normalize(`./${typed}/`).replace(/^\.\/$|\/$/, '');
  if (folder === '' || repo.paths.some((path) => path.startsWith(`${folder}/`))) return folder;
  const packages = repo.paths.filter((path) => MANIFEST.test(posix.basename(path))).map((path) => posix.dirname(path));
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
