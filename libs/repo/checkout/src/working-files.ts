import type { Stats } from 'node:fs';
import type { Space } from '@zombie/contracts';
import { addFiles } from './add-files';
import { withinAllowance } from './allowance';
import { isAttributeFile, sameConversion, withAttributeChanges, type AttributeRules } from './attributes';
import { sameStamp, stampOf } from './disk';
import type { Seals } from './fill';
import { isOutputIn, isTracked, REPO, type Layout } from './layout';
import type { Omission } from './omissions';
import { storeFiles, type Stored } from './record';
import { scan, type Walk } from './scan';
import type { Scope } from './scope';
import type { GitStore } from './store';
import { editsInSubmodule } from './submodule-edits';
import { gitlinksIn, isWithin, parentOf, sameEntry, type RawPath, type TreeEntries, type TreeEntry } from './tree';

export type ScanOptions = Walk & {
  store: GitStore;
  layout: Layout;
  seals: Seals;
  /** What the scope held when it was last recorded. */
  before: TreeEntries;
  /** The whole tree's .gitattributes files then. */
  attributeFiles: TreeEntries;
  allowance: Space;
  /** The paths that the agent wrote with a file tool, and so cannot be a build's. */
  authored: ReadonlySet<RawPath>;
  skipped: ReadonlySet<RawPath>;
  scope: Scope;
  diskTime: () => number;
};
export type WorkingFiles = { files: Map<RawPath, TreeEntry>; leftOut: RawPath[]; omitted: Omission[] };

/** Stores a checkout's changed files, and gives what its tree is to hold in the scope. What cannot be stored stays as `before`. */
export async function workingFiles(look: ScanOptions, signal: AbortSignal): Promise<WorkingFiles> {
  const { store, layout, seals, before, scope } = look;
  const isOutput = isOutputIn(layout);
  const isPristine = (path: RawPath, stats: Stats): boolean => {
    const seal = seals.get(`${REPO}/${path}`);
    return seal !== undefined && !isTracked(seal.item) && sameStamp(seal.stamp, stats);
  };
  const base = store.groundEntries;
  const { files: found, leftOut, omitted } = await scan({ ...look, base, isOutput, isPristine }, signal);

  const files = new Map<RawPath, TreeEntry>();
  const unknown: [RawPath, Stats][] = [];
  for (const [path, stats] of found) {
    const seal = seals.get(`${REPO}/${path}`);
    if (seal && sameStamp(seal.stamp, stats) && isTracked(seal.item)) files.set(path, seal.item.entry);
    else unknown.push([path, stats]);
  }
  const { rules, converted } = await attributesNow(look, found, files, signal);
  for (const file of converted) {
    files.delete(file[0]);
    unknown.push(file);
  }
  const tooMuch = await storeChanged(look, rules, unknown, files, signal);

  const unwalked = omitted.filter(({ reason }) => reason === 'bad_rules').map(({ path }) => path.replace(/\/$/, ''));
  const kept = [
    ...unknown.flatMap(([path]) => (files.has(path) ? [] : [path])),
    ...(unwalked.length > 0 ? [...before.keys()].filter((path) => unwalked.some((top) => isWithin(top, path))) : []),
  ];
  for (const path of kept) {
    const entry = before.get(path);
    if (entry) files.set(path, entry);
  }

  const isDisplaced = (path: RawPath): boolean => path !== '' && (found.has(path) || isDisplaced(parentOf(path)));
  let all = omitted.concat(tooMuch);
  for (const [path, entry] of scope.isWhole ? gitlinksIn(base) : []) {
    if (isDisplaced(path)) continue;
    files.set(path, entry);
    const pinned = store.submodules.filesOf(path, entry.id);
    all = all.concat(await editsInSubmodule(path, { layout, seals, pinned }, look, signal));
  }
  const isAccountedFor = (path: RawPath): boolean =>
    found.has(path) ||
    files.has(path) ||
    gitlinksIn(base).some(([top, { id }]) => store.submodules.filesOf(top, id)?.has(`${REPO}/${path}`)) ||
    all.some((omission) => isWithin(omission.path.replace(/\/$/, ''), path));
  const authored = [...look.authored].filter(
    (path) => scope.has(path) && !isAccountedFor(path) && look.repo.find(path)?.isFile(),
  );
  const matches = await look.rules.match(
    authored.map((path) => ({ path, isFolder: false })),
    signal,
  );
  for (const path of authored) if (matches.get(path) !== 'ignored') all.push({ path, reason: 'generated' });
  return { files, leftOut, omitted: all };
}

/** The rules that the next tree has, and those of the `unchanged` files that they convert in another way than before. */
async function attributesNow(
  { store, repo, before, scope, attributeFiles, allowance }: ScanOptions,
  found: ReadonlyMap<RawPath, Stats>,
  unchanged: TreeEntries,
  signal: AbortSignal,
): Promise<{ rules: AttributeRules; converted: [RawPath, Stats][] }> {
  const written: [RawPath, Stats][] = [];
  found.forEach((stats, path) => isAttributeFile(path) && !unchanged.has(path) && written.push([path, stats]));
  const { taken } = withinAllowance(written, store.groundEntries, allowance);
  const stored = await storeFiles({ objects: store.objects, repo, known: before }, taken, signal);
  const removed = [...attributeFiles.keys()].filter((path) => scope.has(path) && !found.has(path));
  const files = withAttributeChanges(attributeFiles, [
    ...removed.map((path): [RawPath, undefined] => [path, undefined]),
    ...stored.map(({ path, entry }): [RawPath, TreeEntry] => [path, entry]),
  ]);
  const rules = await store.attributes.rulesOf(files, signal);
  if (files === attributeFiles) return { rules, converted: [] };
  const [paths, earlier] = [[...unchanged.keys()], await store.attributes.rulesOf(attributeFiles, signal)];
  const [then, now] = [await earlier.of(paths, signal), await rules.of(paths, signal)];
  return {
    rules,
    converted: [...found].filter(([path]) => unchanged.has(path) && !sameConversion(then(path), now(path))),
  };
}

/** Adds to `files` those of `unknown` that the allowance has room for, and gives the rest. */
async function storeChanged(
  { store, repo, seals, before, allowance, diskTime }: ScanOptions,
  rules: AttributeRules,
  unknown: [RawPath, Stats][],
  files: Map<RawPath, TreeEntry>,
  signal: AbortSignal,
): Promise<Omission[]> {
  if (unknown.length === 0) return [];
  const [source, now] = [{ store, repo, rules, known: before }, diskTime()];
  const accept = ({ path, entry, stats }: Stored): void => {
    files.set(path, entry);
    // Another write within the clock's tick would leave the same stamp, so such a file is read again next time.
    const stamp = { ...stampOf(stats), ...(stats.ctimeMs >= now && { ctimeMs: NaN }) };
    // A checkout of the entry may give other bytes, permissions or links than these.
    const sealed = { ...entry, form: 'as written' };
    seals.set(`${REPO}/${path}`, { item: { kind: 'file', entry: sealed, mtimeMs: stats.mtimeMs }, stamp });
  };
  let chosen = withinAllowance(unknown, store.groundEntries, allowance);
  if (chosen.omitted.length > 0) {
    // A file that was only touched, or given to the sandbox's user, takes no room.
    const alike = unknown.filter(([path, { size }]) => seals.get(`${REPO}/${path}`)?.stamp.size === size);
    for (const file of (await addFiles(source, alike, signal, { dryRun: true })).stored) {
      if (sameEntry(file.entry, before.get(file.path))) accept(file);
    }
    const changed = unknown.filter(([path]) => !files.has(path));
    chosen = withinAllowance(changed, store.groundEntries, allowance);
  }
  const { stored, omitted } = await addFiles(source, chosen.taken, signal);
  stored.forEach(accept);
  return [...chosen.omitted, ...omitted];
}
