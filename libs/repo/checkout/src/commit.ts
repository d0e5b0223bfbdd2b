import { AUTHOR } from './author';
import type { GitStore } from './store';

export type NewCommit = {
  tree: string;
  message: string;
  at: Date;
  /** The base, unless given. A merge has two. */
  parents?: readonly string[];
};

/** The gates ask for one commit again and again. */
const latest = new WeakMap<GitStore, { input: string; id: string }>();

/** Writes a commit into the store. The same arguments give the same commit. */
export async function writeCommit(
  store: GitStore,
  { tree, message, at, parents = [store.base.commit] }: NewCommit,
  signal: AbortSignal,
): Promise<string> {
  const person = `${AUTHOR} ${Math.floor(at.getTime() / 1000)} +0000`;
  const headers = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${person}`, `committer ${person}`];
  const input = `${headers.join('\n')}\n\n${message.replaceAll('\0', '').trimEnd()}\n`;
  const known = latest.get(store);
  if (known?.input === input) return known.id;
  const id = await store.git(signal).text(['hash-object', '-w', '-t', 'commit', '--stdin'], { input });
  latest.set(store, { input, id });
  return id;
}
