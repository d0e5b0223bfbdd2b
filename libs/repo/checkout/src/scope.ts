import { parentOf, type RawPath } from './tree';

/** The part of a checkout that a snapshot looks at: some paths, each with all below it. "" is the whole. */
export class Scope {
  private readonly ways = new Map<RawPath, Set<RawPath>>();

  constructor(readonly roots: ReadonlySet<RawPath>) {
    for (const root of roots) {
      for (let path = root; path !== ''; path = parentOf(path)) {
        const folder = parentOf(path);
        const names = this.ways.get(folder) ?? new Set();
        this.ways.set(folder, names.add(path.slice(path.lastIndexOf('/') + 1)));
      }
    }
  }

  get isWhole(): boolean {
    return this.roots.has('');
  }

  has(path: RawPath): boolean {
    return this.isWhole || (path !== '' && (this.roots.has(path) || this.has(parentOf(path))));
  }

  /** In a folder that it does not have, the names that lead to what it has. */
  waysFrom(folder: RawPath): Iterable<RawPath> {
    return this.ways.get(folder) ?? [];
  }
}

export const WHOLE = new Scope(new Set(['']));

/** What to look at when these paths have changed. Rules bear on their whole folder, and a submodule is judged as a whole. */
export function scopeOf(changed: Iterable<RawPath>, submodules: readonly RawPath[]): Scope {
  const roots = [...changed].map((path) => (/(^|\/)\.git(ignore|attributes)$/.test(path) ? parentOf(path) : path));
  const scope = new Scope(new Set(roots));
  const isReached = (path: RawPath): boolean => scope.has(path) || [...scope.waysFrom(path)].length > 0;
  return submodules.some(isReached) ? WHOLE : scope;
}
