import { isMapping } from '@zombie/bundle';

/** A repo at its base commit. */
export interface RepoFiles {
  /** The names at the top level. */
  files: readonly string[];
  /** Of all its files and links, at any depth. */
  paths: readonly string[];
  read(path: string): Promise<Uint8Array | undefined>;
}

/** Other tools' files are only looked through for clues, so a stray byte in one is no fault. */
export const skim = async (repo: RepoFiles, path: string): Promise<string> =>
  new TextDecoder().decode(await repo.read(path));

/** A broken manifest gives no clues here; its own tool says what is wrong with it during set-up. */
export async function skimData(repo: RepoFiles, path: string, parse: (text: string) => unknown): Promise<unknown> {
  const text = await skim(repo, path);
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export const dig = (data: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => (isMapping(value) ? value[key] : undefined), data);

export const hasAny = (repo: RepoFiles, ...names: string[]): boolean => names.some((name) => repo.files.includes(name));

export const strings = (value: unknown): string[] =>
  Array.isArray(value) ? value.filter((item): item is string => typeof item === 'string') : [];

export const entriesOf = (value: unknown): [string, unknown][] => (isMapping(value) ? Object.entries(value) : []);

/** Reads each file once. */
export function remembering(repo: RepoFiles): RepoFiles {
  const known = new Map<string, ReturnType<RepoFiles['read']>>();
  const read: RepoFiles['read'] = (path) => {
    const bytes = known.get(path) ?? repo.read(path);
    known.set(path, bytes);
    return bytes;
  };
  return { ...repo, read };
}
