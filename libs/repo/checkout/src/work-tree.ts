import { attributeFilesIn, withAttributeChanges } from './attributes';
import type { LooseObjects } from './objects';
import { childOf, differences, MODE, parentOf, sameEntry, withoutFolders } from './tree';
import type { RawPath, TreeEntries, TreeEntry } from './tree';

type Children = Map<RawPath, TreeEntry>;

/** For each path, its new entry, or none if it has gone. */
export type Changes = ReadonlyMap<RawPath, TreeEntry | undefined>;

/** `objects` are those that neither the tree before nor the base is known to have. `differing` are its paths against the base. */
export type NextTree = { id: string; objects: string[]; differing: RawPath[]; adopt: () => void };

const nameOf = (path: RawPath): RawPath => path.slice(path.lastIndexOf('/') + 1);

/** A git tree, folder by folder, so that the next one costs as much as what has changed. */
export class WorkTree {
  private readonly folders = new Map<RawPath, Children>([['', new Map()]]);
  private differing: Set<RawPath>;
  attributeFiles: TreeEntries;

  constructor(
    public id: string,
    entries: TreeEntries,
    private readonly base: TreeEntries,
  ) {
    for (const [path, entry] of entries) {
      if (entry.mode === MODE.folder) this.folders.set(path, new Map());
      this.folders.get(parentOf(path))?.set(nameOf(path), entry);
    }
    this.attributeFiles = attributeFilesIn(entries);
    this.differing = new Set(entries === base ? [] : differences(withoutFolders(base), withoutFolders(entries)));
  }

  get(path: RawPath): TreeEntry | undefined {
    return this.folders.get(parentOf(path))?.get(nameOf(path));
  }

  /** All but the folders at and below these paths. */
  filesIn(paths: Iterable<RawPath>): Map<RawPath, TreeEntry> {
    const files = new Map<RawPath, TreeEntry>();
    const queue: [RawPath, TreeEntry | undefined][] = [...paths].map((path) => [path, this.get(path)]);
    for (const [path, entry] of queue) {
      if (entry && entry.mode !== MODE.folder) files.set(path, entry);
      else for (const [name, child] of this.folders.get(path) ?? []) queue.push([childOf(path, name), child]);
    }
    return files;
  }

  /** Writes the tree that has these changes. This one stays as it is until that is adopted. */
  with(changes: Changes, objects: LooseObjects): NextTree {
    const edited = new Map<RawPath, Children>();
    const edit = (folder: RawPath): Children => {
      let children = edited.get(folder);
      if (children) return children;
      edited.set(folder, (children = new Map(this.folders.get(folder))));
      if (folder) edit(parentOf(folder));
      return children;
    };
    const [fresh, known] = [new Set<string>(), new Set<string | undefined>()];
    const differing = new Set(this.differing);
    for (const [path, entry] of changes) {
      const inBase = this.base.get(path);
      known.add(this.get(path)?.id).add(inBase?.id);
      if (sameEntry(entry, inBase?.mode === MODE.folder ? undefined : inBase)) differing.delete(path);
      else differing.add(path);
      if (entry) edit(parentOf(path)).set(nameOf(path), entry);
      else edit(parentOf(path)).delete(nameOf(path));
      if (entry && entry.mode !== MODE.submodule) fresh.add(entry.id);
    }

    let { id } = this;
    // Children first. A folder that is left empty goes, unless a file has taken its name already.
    for (const [folder, children] of [...edited].sort(([a], [b]) => b.length - a.length)) {
      const siblings = folder ? edited.get(parentOf(folder)) : undefined;
      if (siblings && children.size === 0) {
        if (siblings.get(nameOf(folder))?.mode === MODE.folder) siblings.delete(nameOf(folder));
        continue;
      }
      id = objects.write('tree', treeObject(children));
      fresh.add(id);
      known.add(this.base.get(folder)?.id);
      siblings?.set(nameOf(folder), { mode: MODE.folder, id });
    }
    const adopt = (): void => {
      for (const [folder, children] of edited) {
        if (folder && children.size === 0) this.folders.delete(folder);
        else this.folders.set(folder, children);
      }
      [this.id, this.differing] = [id, differing];
      this.attributeFiles = withAttributeChanges(this.attributeFiles, changes);
    };
    return { id, objects: [...fresh].filter((each) => !known.has(each)), differing: [...differing].sort(), adopt };
  }
}

function treeObject(children: Children): Buffer {
  const lines = [...children].map(([name, { mode, id }]) => ({
    // Git sorts a folder as if its name ended in a slash.
    key: mode === MODE.folder ? `${name}/` : name,
    head: `${mode === MODE.folder ? mode.slice(1) : mode} ${name}\0`,
    id,
  }));
  lines.sort((a, b) => (a.key < b.key ? -1 : 1));
  const object = Buffer.alloc(lines.reduce((bytes, { head, id }) => bytes + head.length + id.length / 2, 0));
  let at = 0;
  for (const { head, id } of lines) {
    at += object.write(head, at, 'latin1');
    at += object.write(id, at, 'hex');
  }
  return object;
}
