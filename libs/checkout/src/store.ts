import { randomUUID } from 'node:crypto';
import { appendFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BadInput, type Base, type BlobRef, type Blobs, type Snapshot } from '@zombie/contracts';
import { Git, GitError } from './git';
import { GitIndex } from './git-index';
import { readPack, writePack } from './pack-file';
import { differences, fromNulList, toText, withoutFolders, type Entries } from './tree';

const LISTED_FILES = 100;
export const AUTHOR = 'Zombie Runtime <zombie-runtime@localhost>';

/** A file's bytes on disk are its bytes in git, whatever .gitattributes says. */
const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding\n';

/** The sandbox sees other owners and inodes than the host, so git compares only times and sizes. */
const configFor = (commit: string): string => `[core]
\trepositoryformatversion = 1
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
\tprotectHFS = true
\tattributesFile = /dev/null
\texcludesFile = /dev/null
[extensions]
\tobjectformat = ${commit.length === 64 ? 'sha256' : 'sha1'}
`;

export type StoreOptions = { folder: string; base: Base; blobs: Blobs; hostEnv: NodeJS.ProcessEnv };

/** One run's git objects, rebuilt from blobs. Only the host writes here. Its methods take turns. */
export class Store {
  readonly gitDir: string;
  readonly scratch: string;
  readonly base: Base;
  /** The one that git uses in the sandbox. */
  readonly index: GitIndex;
  /** The one that snapshots are made in. */
  readonly draft: GitIndex;
  private readonly blobs: Blobs;
  private readonly loaded = new Set<string>();
  private readonly plainGit: Git;
  private knownBaseEntries: Entries = new Map();
  private knownBaseFiles: Entries = new Map();

  private constructor({ folder, base, blobs, hostEnv }: StoreOptions) {
    this.gitDir = join(folder, 'git');
    this.scratch = join(folder, 'scratch');
    this.base = base;
    this.blobs = blobs;
    this.plainGit = new Git({
      cwd: this.scratch,
      env: { PATH: hostEnv.PATH, GIT_DIR: this.gitDir, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' },
    });
    this.index = new GitIndex(this.plainGit, join(this.gitDir, 'index'));
    this.draft = new GitIndex(this.plainGit, join(folder, 'draft-index'));
  }

  /** Builds a store in a new folder. BadInput for a base that cannot be checked out. */
  static async create(options: StoreOptions, signal: AbortSignal): Promise<Store> {
    const store = new Store(options);
    await store.unpackBase(signal);
    return store;
  }

  get baseEntries(): Entries {
    return this.knownBaseEntries;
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
    const chain: string[] = [];
    for (let link = snapshot?.changes ?? null; link && !this.loaded.has(link.blob);) {
      const ref: BlobRef = link;
      link = (await this.withBlob(ref, (file) => readPack(this.git(signal), file, 'changes'))).previous;
      chain.push(ref.blob);
    }
    for (const blob of chain) this.loaded.add(blob);
    return snapshot?.tree ?? this.base.tree;
  }

  /** Stores what is new in `tree`, whose entries other than folders are `files`. */
  async save(tree: string, files: Entries, previous: Snapshot | null, signal: AbortSignal): Promise<Snapshot> {
    const changes = await this.withScratch(async (file) => {
      await writePack(this.git(signal), file, {
        kind: 'changes',
        header: { tree, previous: previous?.changes ?? null },
        content: { revisions: [tree, `^${this.base.tree}`, ...(previous ? [`^${previous.tree}`] : [])] },
      });
      return this.blobs.putFile(file);
    });
    this.loaded.add(changes.blob);
    const changed = differences(this.knownBaseFiles, files);
    return { tree, changes, files: changed.slice(0, LISTED_FILES).map(toText), file_count: changed.length };
  }

  async entries(tree: string, signal: AbortSignal): Promise<Entries> {
    if (tree === this.base.tree && this.knownBaseEntries.size > 0) return this.knownBaseEntries;
    const records = fromNulList(await this.git(signal).bytes(['ls-tree', '-r', '-t', '-z', tree]));
    return new Map(
      records.map((record) => {
        const tab = record.indexOf('\t');
        const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
        return [record.slice(tab + 1), { mode, id }];
      }),
    );
  }

  /** The paths of files, symlinks and submodules that differ between the base and `tree`. */
  async changedFiles(
    tree: string,
    signal: AbortSignal,
  ): Promise<{ path: string; id: string | undefined; isNew: boolean }[]> {
    const files = withoutFolders(await this.entries(tree, signal));
    return differences(this.knownBaseFiles, files).map((path) => ({
      path: toText(path),
      id: files.get(path)?.id,
      isNew: !this.knownBaseFiles.has(path),
    }));
  }

  topLevelNames(): string[] {
    return [...this.knownBaseEntries.keys()].filter((path) => !path.includes('/')).map(toText);
  }

  /** Up to `maxBytes` of a file, through symlinks that stay in the tree. */
  async read(tree: string, path: string, maxBytes: number, signal: AbortSignal): Promise<Buffer | undefined> {
    if (/[\r\n\0]/.test(path)) return undefined;
    const git = this.git(signal);
    const found = await git.attempt(['cat-file', '--batch-check', '--follow-symlinks'], { input: `${tree}:${path}\n` });
    const [, id, size] = /^([0-9a-f]+) blob (\d+)\n/.exec(found.stdout.toString()) ?? [];
    if (!id) return undefined;
    const content = Buffer.alloc(Math.min(Number(size), maxBytes));
    let filled = 0;
    await git.bytes(['cat-file', 'blob', id], {
      sink: async (chunks) => {
        for await (const chunk of chunks) filled += chunk.copy(content, filled);
      },
    });
    return content;
  }

  /** One commit on `parent`. The same arguments give the same commit. */
  async commit(
    tree: string,
    message: string,
    at: Date,
    signal: AbortSignal,
    parent: Base = this.base,
  ): Promise<string> {
    const person = `${AUTHOR} ${Math.floor(at.getTime() / 1000)} +0000`;
    const text = message.replaceAll('\0', '').trimEnd();
    return this.git(signal).text(['hash-object', '-w', '-t', 'commit', '--stdin'], {
      input: `tree ${tree}\nparent ${parent.commit}\nauthor ${person}\ncommitter ${person}\n\n${text}\n`,
    });
  }

  /** Stores what a repo that has `parent` lacks of `commit`. */
  saveDelivery(commit: string, signal: AbortSignal, parent: Base = this.base): Promise<BlobRef> {
    return this.withScratch(async (file) => {
      await writePack(this.git(signal), file, {
        kind: 'delivery',
        header: { commit, base: parent.commit },
        content: { revisions: [commit, `^${parent.commit}`, `^${parent.tree}`] },
        // Each snapshot was within the limit, and work that passed its gates is not refused for their sum.
        maxBytes: Infinity,
      });
      return this.blobs.putFile(file);
    });
  }

  /** Adds a later head of the run's branch. */
  async loadHead({ pack }: Base, signal: AbortSignal): Promise<void> {
    if (this.loaded.has(pack.blob)) return;
    const { shallow } = await this.withBlob(pack, (file) => readPack(this.git(signal), file, 'base'));
    await appendFile(join(this.gitDir, 'shallow'), shallow.map((id) => `${id}\n`).join(''));
    this.loaded.add(pack.blob);
  }

  async loadDelivery(pack: BlobRef, signal: AbortSignal): Promise<void> {
    await this.withBlob(pack, (file) => readPack(this.git(signal), file, 'delivery'));
  }

  private withBlob<T>(ref: BlobRef, use: (file: string) => Promise<T>): Promise<T> {
    return this.withScratch(async (file) => {
      await this.blobs.getFile(ref, file);
      return use(file);
    });
  }

  private async unpackBase(signal: AbortSignal): Promise<void> {
    const { commit, tree, pack } = this.base;
    const write = (name: string, text: string): Promise<void> => writeFile(join(this.gitDir, name), text);
    await mkdir(this.scratch, { recursive: true });
    for (const name of ['objects', 'refs', 'info']) await mkdir(join(this.gitDir, name), { recursive: true });
    await write('config', configFor(commit));
    await write('info/attributes', ATTRIBUTES);
    await write('HEAD', `${commit}\n`);

    const git = this.git(signal);
    const { shallow, tags } = await this.withBlob(pack, (file) => readPack(git, file, 'base'));
    if (shallow.length > 0) await write('shallow', shallow.map((id) => `${id}\n`).join(''));
    await write('packed-refs', tags.map(({ name, id }) => `${id} refs/tags/${name}\n`).join(''));
    const packed = await git.attempt(['rev-parse', `${commit}^{tree}`]);
    if (packed.stdout.toString().trim() !== tree) throw new BadInput(`The base pack does not hold commit ${commit}.`);
    // Git refuses paths such as "../x" and ".git/config" here.
    await this.index.hold(tree, signal).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new BadInput(`The base commit cannot be checked out (${error.reason}). Remove that path from the repo.`);
    });
    this.knownBaseEntries = await this.entries(tree, signal);
    this.knownBaseFiles = withoutFolders(this.knownBaseEntries);
  }
}
