import { differences, MODE, toRaw, type TreeEntries, type TreeEntry } from '@zombie/checkout';
import type { JudgeChange, Plan } from '@zombie/contracts';
import { ChangeSide, folderOf, foldersAbove, inBatches, isFile, nameOf, type Change, type Read } from './change';
import { chosenBy, hidesFiles } from './globs';
import { steersTests } from './hooks';
import { mergeBuildFile, mergeManifest, mergeRustSources, type Merged } from './merge';
import { sourcesOf, type Sources } from './merge/source-lists';
import { isCode, isFixture, isTest, kindOf, type JudgeKind } from './names';
import { mergeNewTests } from './new-tests';
import { programsAmong } from './reach/program';
import { Reachability } from './reach/reach';
import { shadowsIn } from './shadows';
import { testAidsAmong } from './test-aids';

/** A judge file that the change touches, and what it holds in the guard pass. Paths and texts are raw bytes. */
export type RestoredJudge = JudgeChange & { to: TreeEntry | { mode: string; text: string } | undefined };

type Input = { base: TreeEntries; work: TreeEntries; read: Read; plan: Plan };

/** What to undo of the change from `base` to `work`, so that the judges are as they were. Sorted by path. */
export async function restoreJudges(input: Input): Promise<RestoredJudge[]> {
  const restored = await restoreFromTop(input);
  const { plan } = input;
  if (plan.package === undefined) return restored;
  // Some names count only where the gates start, such as spec/ or a new pytest.py.
  const prefix = toRaw(`${plan.package}/`);
  const below = (files: TreeEntries): TreeEntries =>
    new Map(
      [...files].flatMap(([path, entry]) => (path.startsWith(prefix) ? [[path.slice(prefix.length), entry]] : [])),
    );
  const byNames = { ...plan, setup: null, gates: [], services: [], guard: undefined };
  const inner = await restoreFromTop({ ...input, base: below(input.base), work: below(input.work), plan: byNames });
  const [chosen, known] = [chosenBy(plan.guard?.judge_files ?? []), new Set(restored.map(({ path }) => path))];
  const more = inner
    .map((judge) => ({ ...judge, path: prefix + judge.path }))
    .filter(({ path }) => !known.has(path) && chosen(path) !== false);
  return [...restored, ...more].sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function restoreFromTop(input: Input): Promise<RestoredJudge[]> {
  const chosen = chosenBy(input.plan.guard?.judge_files ?? []);
  const [base, work] = [new ChangeSide(input.base, input.read), new ChangeSide(input.work, input.read)];
  const change: Change = { base, work, paths: differences(input.base, input.work) };
  const paths = change.paths.filter((path) => chosen(path) !== false);
  let reach: Promise<Reachability> | undefined;
  const reached = (): Promise<Reachability> => (reach ??= Reachability.of({ ...change, paths }, input.plan));
  const kinds = await kindsOf({ ...change, paths }, reached, chosen);
  const sources: Sources = { ...sourcesOf(change, (path) => kinds.has(path)), judges: new Set() };
  if (sources.added.size + sources.removed.size > 0 && [...kinds.values()].includes('build'))
    sources.judges = await judgeNames(base, await reached());

  const merged = await mergeRustSources(
    change,
    paths.filter((path) => path.endsWith('.rs') && !kinds.has(path)),
  );
  const newTests: string[] = [];
  await inBatches([...kinds], async ([path, kind]) => {
    const isAdded = !base.files.has(path);
    if (kind === 'test' && isAdded) newTests.push(path);
    else if (kind === 'manifest') merged.set(path, await mergeManifest(change, path));
    else if (kind !== 'build') merged.set(path, 'base');
    else if (base.hasFolder(folderOf(path))) merged.set(path, await mergeBuildFile(change, path, sources));
  });
  const restored = [...kinds].filter(([path]) => (merged.get(path) ?? 'work') !== 'work');
  const helpers = restored.flatMap(([path, kind]) => (kind === 'test' || kind === 'hook' ? path : []));
  const steers = async (): Promise<boolean> => {
    for (const [path, kind] of restored) if (await steersGates(change, path, kind, await reached())) return true;
    return false;
  };
  for (const [path, to] of await mergeNewTests(change, newTests, { helpers, steers })) merged.set(path, to);

  return paths.flatMap((path) => restoredOf(change, path, merged.get(path) ?? 'work'));
}

/** Whether a judge file has a say in which tests run, and is not just one of them or their helper. */
async function steersGates(
  { base, work }: Change,
  path: string,
  kind: JudgeKind,
  { files }: Reachability,
): Promise<boolean> {
  if (nameOf(path) === 'conftest.py') {
    const after = await work.text(path);
    return after === undefined || steersTests((await base.text(path)) ?? '', after);
  }
  if (kind !== 'test') return !path.includes('__mocks__/');
  return files.get(path) === 'runs' || (files.get(path) === 'obeys' && isCode(path));
}

async function judgeNames(base: ChangeSide, { files }: Reachability): Promise<Set<string>> {
  const run = [...files].flatMap(([path, use]) => (use === 'obeys' || isTest(path) ? [] : path));
  const programs = await programsAmong(base, run);
  return new Set([...files.keys()].filter((path) => !programs.has(path)).map(nameOf));
}

function restoredOf({ base, work }: Change, path: string, merged: Merged): RestoredJudge | [] {
  if (merged === 'work') return [];
  const [before, after] = [base.files.get(path), work.files.get(path)];
  const to = merged === 'base' ? before : { mode: before?.mode ?? MODE.file, ...merged };
  return { path, change: !before ? 'added' : after ? 'changed' : 'removed', to };
}

const MAX_IGNORE_FILES = 20;

/** The changed paths that are judge files or new tests. */
async function kindsOf(
  change: Change,
  reached: () => Promise<Reachability>,
  chosen: (path: string) => boolean | undefined,
): Promise<Map<string, JudgeKind>> {
  const { base, paths } = change;
  const kinds = new Map<string, JudgeKind>();
  let shadows: ((path: string) => boolean) | undefined;
  let ignoreFiles = 0;
  for (const path of paths) {
    const isAdded = !base.files.has(path);
    let kind = kindOf(path);
    if (isAdded && !isFixture(path) && (shadows ??= shadowsIn(change))(path)) kind = 'hook';
    else if (chosen(path)) kind = isAdded && isTest(path) ? kind : 'settings';
    else if (nameOf(path) === '.gitignore') {
      kind = ++ignoreFiles > MAX_IGNORE_FILES || (await hidesFiles(change, path)) ? 'settings' : undefined;
    }
    if (kind) kinds.set(path, kind);
  }

  const existing = paths.filter((path) => !kinds.has(path) && base.files.has(path));
  for (const path of await testAidsAmong(base, existing)) kinds.set(path, 'test');

  const isNewBuildFile = (path: string): boolean => kinds.get(path) === 'build' && !base.hasFolder(folderOf(path));
  const open = paths.filter((path) => !kinds.has(path) || isNewBuildFile(path));
  if (open.length === 0) return kinds;
  const { files, testFolders } = await reached();
  const run = open.filter((path) => files.has(path) && files.get(path) !== 'obeys' && base.files.has(path));
  const programs = await programsAmong(base, run);
  for (const path of open) {
    if (foldersAbove(path).some((folder) => testFolders.has(folder))) kinds.set(path, 'test');
    else if (files.has(path) && !programs.has(path)) {
      // An included makefile may have any name, and list sources.
      kinds.set(path, files.get(path) === 'obeys' && isFile(base.files.get(path)) ? 'build' : 'settings');
    }
  }
  return kinds;
}
