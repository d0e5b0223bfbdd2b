import { randomUUID } from 'node:crypto';
import { appendFile, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BadInput, type BaseCommit, type BlobRef, type Blobs, type Snapshot } from '@zombie/contracts';
import { addParts, fillWithParts, type PartsTarget } from './add-parts';
import { allDone } from './all-done';
import { Attributes } from './attributes';
import { BlobReader } from './blob-reader';
import { Forms } from './forms';
import { Git, GitError } from './git';
import { createGitFolder } from './git-folder';
import { GitIndex } from './git-index';
import { newLfsObjects } from './lfs-delivery';
import { LfsStore } from './lfs-store';
import { LooseObjects } from './objects';
import type { PackCache } from './pack-cache';
import { framed, indexPack, openPack, readPack, unpack, writePack, type Header, type PackFile } from './pack-file';
import { SnapshotLinks } from './snapshot-links';
import { Submodules } from './submodules';
import { differences, listTree, toText, withoutFolders, type RawPath, type TreeEntries } from './tree';

const LISTED_FILES = 100;

type Change = { path: string; id: string | undefined; isNew: boolean };

export type GitStoreOptions = {
  folder: string;
  base: BaseCommit;
  blobs: Blobs;
  hostEnv: NodeJS.ProcessEnv;
  packs?: PackCache;
};

/** One run's git objects, rebuilt from blobs. Only the host writes here. Its methods take turns. */
export class GitStore {
  readonly gitDir: string;
  readonly scratch: string;
  readonly base: BaseCommit;
  /** The index that trees are derived in, and files are checked out from. */
  readonly draft: GitIndex;
  readonly submodules: Submodules;
  readonly objects: LooseObjects;
  readonly attributes: Attributes;
  readonly lfs: LfsStore;
  readonly forms: Forms;
  readonly reader: BlobReader;
  /** The branch that the base was taken from, if its pack says. */
  branch: string | undefined;
  private readonly blobs: Blobs;
  private readonly packs: PackCache | undefined;
  /** The blobs of bases and of their parts. */
  private readonly loaded = new Set<string>();
  private readonly links = new SnapshotLinks();
  private readonly plainGit: Git;
  private knownBaseEntries: TreeEntries = new Map();
  private knownBaseFiles: TreeEntries = new Map();
  private readonly heads = new Map<string, BaseCommit>();
  private joined: TreeEntries | undefined;
  /** The gates ask for one tree again and again. */
  private latest: { tree: string; entries: TreeEntries; changes?: Change[] } | undefined;
  private readonly shown = new Map<string, string | Buffer>();

  private constructor({ folder, base, blobs, hostEnv, packs }: GitStoreOptions) {
    this.gitDir = join(folder, 'git');
    this.scratch = join(folder, 'scratch');
    this.base = base;
    this.blobs = blobs;
    this.packs = packs;
    this.plainGit = new Git({
      cwd: this.scratch,
      env: { PATH: hostEnv.PATH, GIT_DIR: this.gitDir, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' },
    });
    this.submodules = new Submodules(join(folder, 'submodules'), this.gitDir);
    this.objects = new LooseObjects(join(this.gitDir, 'objects'), base.commit);
    this.attributes = new Attributes(this.plainGit, { objects: join(this.gitDir, 'objects'), scratch: this.scratch });
    this.lfs = new LfsStore(join(this.gitDir, 'lfs'), blobs);
    this.forms = new Forms(this.plainGit, this.attributes, this.lfs);
    this.reader = new BlobReader(this.plainGit);
    this.draft = new GitIndex(this.plainGit, join(folder, 'draft-index'));
  }

  /** Builds a store in a new folder. BadInput for a base that cannot be checked out. */
  static async create(options: GitStoreOptions, signal: AbortSignal): Promise<GitStore> {
    const store = new GitStore(options);
    await store.unpackBase(signal);
    return store;
  }

  get baseEntries(): TreeEntries {
    return this.knownBaseEntries;
  }

  /** What the work stands on: the base, the head of the run's branch that it was last moved onto, or a merge. */
  get groundEntries(): TreeEntries {
    return this.joined ?? this.knownBaseEntries;
  }

  /** Sets a file that git in the sandbox reads. Another checkout's git may be reading it now, so it is replaced whole. */
  async show(name: 'HEAD' | 'index' | 'info/exclude', content: RawPath | Buffer): Promise<void> {
    if (this.shown.get(name) === content) return;
    await this.withScratch(async (file) => {
      await writeFile(file, content, 'latin1');
      await rename(file, join(this.gitDir, name));
    });
    this.shown.set(name, content);
  }

  /** Git with no config but the store's. */
  git(signal: AbortSignal): Git {
    return this.plainGit.with({ signal });
  }

  /** Gives `use` a path that nothing has yet, and removes whatever it put there. */
  async withScratch<T>(use: (path: string) => Promise<T>): Promise<T> {
    const path = join(this.scratch, randomUUID());
    try {
      return await use(path);
    } finally {
      await rm(path, { force: true, recursive: true });
    }
  }

  /** Fetches what the store lacks of a snapshot, and gives its tree. */
  async load(snapshot: Snapshot | null, signal: AbortSignal): Promise<string> {
    if (snapshot && !this.links.has(snapshot.changes)) await this.loadChanges(snapshot.changes, signal);
    return snapshot?.tree ?? this.base.tree;
  }

  /** Stores what is new in `tree`, whose entries other than folders are `files`. */
  save(tree: string, files: TreeEntries, previous: Snapshot | null, signal: AbortSignal): Promise<Snapshot> {
    return this.saveTree({ id: tree, differing: differences(this.knownBaseFiles, files) }, previous, signal);
  }

  /** Makes a snapshot's tree what later work stands on. */
  async standOn(snapshot: Snapshot, signal: AbortSignal): Promise<Snapshot> {
    const { tree } = snapshot;
    const changes = await this.withScratch(async (file) => {
      const header = { tree, previous: snapshot.changes, ground: true as const };
      await writePack(this.git(signal), file, { kind: 'changes', header, content: { revisions: [`^${tree}`] } });
      return this.blobs.putFile(file);
    });
    await this.load({ ...snapshot, changes }, signal);
    return { ...snapshot, changes };
  }

  /** `objects`, where they are known, are all that the tree adds to `previous`. */
  async saveTree(
    { id: tree, differing, objects }: { id: string; differing: RawPath[]; objects?: string[] },
    previous: Snapshot | null,
    signal: AbortSignal,
  ): Promise<Snapshot> {
    const head = this.heads.get(tree);
    const header = { tree, previous: previous?.changes ?? null, head, lfs: await this.lfs.save() };
    const small = objects && this.objects.pack(objects);
    const link = small ? header : { ...header, thin: true as const };
    const changes = await (small
      ? this.blobs.put(framed('changes', link, small))
      : this.withScratch(async (file) => {
          const git = this.git(signal);
          const content = await this.links.contentOf(git, tree, { base: this.base, head, previous });
          await writePack(git, file, { kind: 'changes', header: link, content });
          return this.blobs.putFile(file);
        }));
    this.links.add(changes, link);
    if (head) this.joined = await this.entries(tree, signal);
    return { tree, changes, files: differing.slice(0, LISTED_FILES).map(toText), file_count: differing.length };
  }

  async entries(tree: string, signal: AbortSignal): Promise<TreeEntries> {
    if (tree === this.base.tree && this.knownBaseEntries.size > 0) return this.knownBaseEntries;
    if (this.latest?.tree === tree) return this.latest.entries;
    const entries = await listTree(this.git(signal), tree);
    this.latest = { tree, entries };
    return entries;
  }

  /** The paths of files, symlinks and submodules that differ between the base and `tree`. */
  async changedFiles(tree: string, signal: AbortSignal): Promise<Change[]> {
    if (tree === this.base.tree) return [];
    if (this.latest?.tree === tree && this.latest.changes) return this.latest.changes;
    const entries = await this.entries(tree, signal);
    const files = withoutFolders(entries);
    const changes = differences(this.knownBaseFiles, files).map((path) => ({
      path: toText(path),
      id: files.get(path)?.id,
      isNew: !this.knownBaseFiles.has(path),
    }));
    this.latest = { tree, entries, changes };
    return changes;
  }

  topLevelNames(): string[] {
    return [...this.knownBaseEntries.keys()].filter((path) => !path.includes('/')).map(toText);
  }

  /** Up to `maxBytes` of a file, through symlinks that stay in the tree. */
  async read(tree: string, path: string, maxBytes: number, signal: AbortSignal): Promise<Buffer | undefined> {
    if (tree === this.base.tree && /^\.?[\w-][\w.-]*$/.test(path) && !this.knownBaseEntries.has(path)) return undefined;
    return (await this.reader.read(`${tree}:${path}`, maxBytes, signal))?.bytes;
  }

  /** Stores what a repo that has `parent` lacks of `commit`. */
  async saveDelivery(commit: string, signal: AbortSignal, parent: BaseCommit = this.base): Promise<BlobRef> {
    const lfs = await this.lfs.linkTo(await newLfsObjects(this, commit, parent, signal));
    return this.withScratch(async (file) => {
      await writePack(this.git(signal), file, {
        kind: 'delivery',
        header: { commit, base: parent.commit, lfs },
        content: { revisions: [commit, `^${parent.commit}`, `^${parent.tree}`] },
        // Each snapshot was within the limit, and work that passed its gates is not refused for their sum.
        maxBytes: Infinity,
      });
      return this.blobs.putFile(file);
    });
  }

  /** Adds a later head of the run's branch. */
  async loadHead(head: BaseCommit, signal: AbortSignal): Promise<void> {
    const { pack } = head;
    if (this.loaded.has(pack.blob)) return;
    const git = this.git(signal);
    const { shallow, submodules = [], lfs } = await this.readBase(pack, git, addParts);
    this.lfs.add(lfs, 'head');
    await appendFile(join(this.gitDir, 'shallow'), shallow.map((id) => `${id}\n`).join(''));
    await this.submodules.add(git, submodules, signal);
    this.heads.set(head.tree, head);
    this.loaded.add(pack.blob);
  }

  async loadDelivery(pack: BlobRef, signal: AbortSignal): Promise<void> {
    const { lfs } = await this.withBlob(pack, (file) => readPack(this.git(signal), file, 'delivery'));
    this.lfs.add(lfs, 'delivery');
  }

  private withBlob<T>(ref: BlobRef, use: (file: string) => Promise<T>): Promise<T> {
    return this.withScratch(async (file) => {
      await this.blobs.getFile(ref, file);
      return use(file);
    });
  }

  /** Oldest first, since a pack may hold deltas of what the earlier ones hold. */
  private loadChanges(last: BlobRef, signal: AbortSignal): Promise<void> {
    return this.withScratch(async (folder) => {
      await mkdir(folder);
      const chain: [BlobRef, PackFile<'changes'>][] = [];
      for (let ref: BlobRef | null = last; ref && !this.links.has(ref);) {
        await this.blobs.getFile(ref, join(folder, ref.blob));
        const pack: PackFile<'changes'> = await openPack(join(folder, ref.blob), 'changes');
        chain.push([ref, pack]);
        this.lfs.add(pack.header.lfs, 'changes');
        ref = pack.header.previous;
      }
      for (const [ref, pack] of chain.reverse()) {
        const { tree, head, ground } = pack.header;
        if (head) await this.loadHead(head, signal);
        await unpack(this.git(signal), pack);
        if (head ?? ground) this.joined = await this.entries(tree, signal);
        this.links.add(ref, pack.header);
      }
    });
  }

  /** Adds the objects of a base pack and of its parts. */
  private readBase(ref: BlobRef, git: Git, add: typeof addParts): Promise<Header<'base'>> {
    const { packs: cache, gitDir } = this;
    const target: PartsTarget = { git, withBlob: this.withBlob.bind(this), cached: cache && { cache, gitDir } };
    return this.withBlob(ref, async (file) => {
      const base = await openPack(file, 'base');
      const parts = base.header.parts?.filter(({ pack }) => !this.loaded.has(pack.blob));
      if (parts) await add(target, parts);
      for (const { pack } of parts ?? []) this.loaded.add(pack.blob);
      await indexPack(git, base);
      return base.header;
    });
  }

  private async unpackBase(signal: AbortSignal): Promise<void> {
    const { commit, tree, pack } = this.base;
    const write = (name: string, text: string): Promise<void> => writeFile(join(this.gitDir, name), text);
    await mkdir(this.scratch, { recursive: true });
    await createGitFolder(this.gitDir, commit);

    const git = this.git(signal);
    const header = await this.readBase(pack, git, fillWithParts);
    const { tags, history, submodules = [] } = header;
    const { shallow } = history ?? header;
    this.branch = header.branch;
    this.lfs.add(header.lfs, 'base');
    if (history) await this.withBlob(history.pack, (file) => readPack(git, file, 'history'));
    if (shallow.length > 0) await write('shallow', shallow.map((id) => `${id}\n`).join(''));
    await write('packed-refs', tags.map(({ name, id }) => `${id} refs/tags/${name}\n`).join(''));
    const found = git.attempt(['rev-parse', `${commit}^{tree}`]).then(({ stdout }) => {
      if (stdout.toString().trim() !== tree) throw new BadInput(`The base pack does not hold commit ${commit}.`);
    });
    // Git refuses paths such as "../x" and ".git/config" here.
    const held = this.draft.hold(tree, signal).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new BadInput(`The base commit cannot be checked out (${error.reason}). Remove that path from the repo.`);
    });
    [, , this.knownBaseEntries] = await allDone([found, held, listTree(git, tree)]);
    this.knownBaseFiles = withoutFolders(this.knownBaseEntries);
    await this.submodules.add(git, submodules, signal);
  }
}
