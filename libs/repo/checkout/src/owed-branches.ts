import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { RunId, type RunRequest } from '@zombie/contracts';
import { commitAt, offlineGitIn } from './local';

/** The end of a run that has been resumed this many times. */
export interface RunEnd {
  id: string;
  resumes: number;
}

export type OwedBranch = RunEnd & { repo: string; notedAt: number };

/** The branches that this machine's repos are still to get, as a file each, so that they outlast any process. */
export class OwedBranches {
  constructor(private readonly folder: string) {}

  /** Never fails a run: its record says how to get the branch. */
  async add(end: RunEnd, repo: string): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 })
      .then(() => writeFile(this.fileOf(end), repo))
      .catch(() => undefined);
  }

  /** For a server, on which a client's path may be nothing, or another project. */
  async addIfHere({ run, source }: Pick<RunRequest, 'run' | 'source'>, resumes = 0): Promise<void> {
    if (source.kind !== 'local' || !isAbsolute(source.path)) return;
    const hasBase = await commitAt(offlineGitIn(source.path), source.base.commit).catch(() => undefined);
    if (hasBase) await this.add({ id: run, resumes }, source.path);
  }

  async list(): Promise<OwedBranch[]> {
    const owed: OwedBranch[] = [];
    for (const name of await readdir(this.folder).catch(() => [])) {
      const [id = '', resumes = '0'] = name.split('.');
      const file = join(this.folder, name);
      const [repo, stats] = await Promise.all([readFile(file, 'utf8'), stat(file)]).catch(() => []);
      if (repo && stats && RunId.safeParse(id).success) {
        owed.push({ id, resumes: Number(resumes), repo, notedAt: stats.mtimeMs });
      }
    }
    return owed;
  }

  async has(end: RunEnd): Promise<boolean> {
    return (await this.upTo(end)).length > 0;
  }

  /** What a later resume owes stays. */
  async settle(end: RunEnd): Promise<void> {
    for (const owed of await this.upTo(end)) await rm(this.fileOf(owed), { force: true });
  }

  private async upTo({ id, resumes }: RunEnd): Promise<RunEnd[]> {
    return (await this.list()).filter((owed) => owed.id === id && owed.resumes <= resumes);
  }

  private fileOf({ id, resumes }: RunEnd): string {
    return join(this.folder, resumes === 0 ? id : `${id}.${resumes}`);
  }
}
