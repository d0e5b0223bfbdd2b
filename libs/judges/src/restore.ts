import { differences, MODE, type Entries, type Entry } from '@zombie/checkout';
import type { JudgeChange, Plan } from '@zombie/contracts';
import { folderOf, foldersAbove, inBatches, isFile, nameOf, Tree, type Change, type Read } from './change';
import { chosenBy, hidesFiles } from './globs';
import { mergeBuildFile, mergeManifest, mergeRustSources, type Merged } from './merge';
import { sourcesOf } from './merge/source-lists';
import { isFixture, isTest, kindOf, type Kind } from './names';
import { testsToLeaveOut } from './new-tests';
import { programsAmong } from './reach/program';
import { Reach } from './reach/reach';
import { shadowsIn } from './shadows';

/** A judge file that the change touches, and what it holds in the guard pass. Paths and texts are raw bytes. */
export type Restored = JudgeChange & { to: Entry | { mode: string; text: string } | undefined };

/** What to undo of the change from `base` to `work`, so that the judges are as they were. Sorted by path. */
export async function restoreJudges(input: {
  base: Entries;
  work: Entries;
  read: Read;
  plan: Plan;
}): Promise<Restored[]> {
  const chosen = chosenBy(input.plan.guard?.judge_files ?? []);
  const [base, work] = [new Tree(input.base, input.read), new Tree(input.work, input.read)];
  const change: Change = { base, work, paths: differences(input.base, input.work) };
  const paths = change.paths.filter((path) => chosen(path) !== false);
  const kinds = await kindsOf({ ...change, paths }, input.plan, chosen);
  const sources = sourcesOf(change, (path) => kinds.has(path));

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
  const helpers = [...kinds].flatMap(([path, kind]) =>
    merged.has(path) && (kind === 'test' || kind === 'hook') ? path : [],
  );
  for (const path of await testsToLeaveOut(change, newTests, helpers)) merged.set(path, 'base');

  return paths.flatMap((path) => restoredOf(change, path, merged.get(path) ?? 'work'));
}

function restoredOf({ base, work }: Change, path: string, merged: Merged): Restored | [] {
  if (merged === 'work') return [];
  const [before, after] = [base.files.get(path), work.files.get(path)];
  const to = merged === 'base' ? before : { mode: before?.mode ?? MODE.file, ...merged };
  return { path, change: !before ? 'added' : after ? 'changed' : 'removed', to };
}

const MAX_IGNORE_FILES = 20;

/** The changed paths that are judge files or new tests. */
async function kindsOf(
  change: Change,
  plan: Plan,
  chosen: (path: string) => boolean | undefined,
): Promise<Map<string, Kind>> {
  const { base, paths } = change;
  const kinds = new Map<string, Kind>();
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

  const isNewBuildFile = (path: string): boolean => kinds.get(path) === 'build' && !base.hasFolder(folderOf(path));
  const open = paths.filter((path) => !kinds.has(path) || isNewBuildFile(path));
  if (open.length === 0) return kinds;
  const { files, testFolders } = await Reach.of(change, plan);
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
