import type { Stats } from 'node:fs';
import { attributeFilesIn, sameConversion, type AttributeRules } from './attributes';
import { paced } from './disk';
import { parsePointer, POINTER_BYTES, pointerTo } from './lfs-pointer';
import { normalise } from './line-endings';
import type { LiveFolder } from './live-folder';
import type { Omission } from './omissions';
import { modeOf, storeFiles, type Stored } from './record';
import type { GitStore } from './store';
import type { RawPath, TreeEntries } from './tree';

const READ_BYTES = 2 ** 20;

type File = [RawPath, Stats];
/** `known` are entries whose blobs the store has. */
export type Adding = { store: GitStore; repo: LiveFolder; known: TreeEntries; rules: AttributeRules };
export type Added = { stored: Stored[]; omitted: Omission[] };

/** Writes files into the store as "git add" would in a clone of the base, with git-lfs installed. */
export async function addFiles(
  adding: Adding,
  files: File[],
  signal: AbortSignal,
  { dryRun = false } = {},
): Promise<Added> {
  const { store, repo, known, rules } = adding;
  const source = { objects: store.objects, repo, known };
  if (!rules.mayConvert) return { stored: await storeFiles(source, files, signal, { dryRun }), omitted: [] };

  const paths = rules.mayUseLfs ? files.map(([path]) => path) : [];
  const conversionOf = await rules.of(paths, signal);
  const isContent = ([path, stats]: File): boolean =>
    conversionOf(path).lfs && stats.isFile() && stats.size > 0 && !parsePointer(repo.read(path, POINTER_BYTES));
  const large = new Set(files.filter(isContent));
  const others = files.filter((file) => !large.has(file));
  const plain = await storeFiles(source, others, signal, { dryRun });

  const mayHaveCrlf = ({ path, stats }: Stored): boolean =>
    stats.isFile() && (repo.read(path, READ_BYTES)?.includes('\r\n') ?? true);
  const doubtful: Stored[] = [];
  await paced(plain, signal, (file) => void (mayHaveCrlf(file) && doubtful.push(file)));
  const asCommitted = await committedIn(adding, doubtful, signal);
  const texts = doubtful.filter((file) => !asCommitted.has(file));
  const normalised = await normalise(adding, texts, dryRun, signal);
  const converted = new Set(texts);

  const { stored, omitted } = await addToLfs(adding, [...large], signal, dryRun);
  return { stored: [...plain.filter((file) => !converted.has(file)), ...normalised, ...stored], omitted };
}

/**
 * The files whose bytes and rules are as in the base. Where those two disagree, git would convert the file as soon as it
 * is touched, and the branch would have a change that the agent did not make.
 */
async function committedIn({ store, rules }: Adding, files: Stored[], signal: AbortSignal): Promise<Set<Stored>> {
  const same = files.filter(({ path, entry }) => store.groundEntries.get(path)?.id === entry.id);
  if (same.length === 0) return new Set();
  const paths = same.map(({ path }) => path);
  const baseRules = await store.attributes.rulesOf(attributeFilesIn(store.groundEntries), signal);
  const [then, now] = [await baseRules.of(paths, signal), await rules.of(paths, signal)];
  return new Set(same.filter(({ path }) => sameConversion(then(path), now(path))));
}

async function addToLfs(adding: Adding, files: File[], signal: AbortSignal, dryRun: boolean): Promise<Added> {
  if (files.length === 0) return { stored: [], omitted: [] };
  const { store, repo, known } = adding;
  const pointers = await store.forms.pointersIn(store.groundEntries, signal);
  const inGit = files.filter(([path]) => store.groundEntries.has(path) && !pointers.has(path));
  const hashed = await storeFiles({ objects: store.objects, repo, known }, inGit, signal, { dryRun: true });
  const added: Added = { stored: [...(await committedIn(adding, hashed, signal))], omitted: [] };
  const kept = new Set(added.stored.map(({ path }) => path));
  for (const [path, stats] of files.filter(([path]) => !kept.has(path))) {
    using file = repo.pin(path);
    const object = file?.stats.isFile() ? await store.lfs.take(file.at, stats.size, dryRun, signal) : undefined;
    if (object === 'full') added.omitted.push({ path, reason: 'too_many', files: [path] });
    if (!object || object === 'full') continue;
    const id = store.objects.write('blob', pointerTo(object));
    added.stored.push({ path, stats, entry: { mode: modeOf(stats), id } });
  }
  return added;
}
