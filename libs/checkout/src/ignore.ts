import { copyFileSync, lstatSync, mkdirSync } from 'node:fs';
import { Folder, paced } from './disk';
import { GitError, type Git } from './git';
import { SnapshotProblem } from './snapshot-problem';
import { childOf, fromNulList, nulList, parentOf, toText, type RawPath } from './tree';

const RULES_BYTES = 4 * 2 ** 20;
const SECONDS = 30;

/**
 * Answers what .gitignore files exclude. Git would block on a FIFO and look into nested repos, so it is shown a
 * stand-in that holds only folders and copies of the rules.
 */
export class IgnoreRules {
  private readonly standIn: Folder;
  private readonly mirrored = new Set<RawPath>();

  constructor(
    private readonly git: Git,
    private readonly repo: Folder,
    scratch: string,
  ) {
    this.standIn = new Folder(scratch);
  }

  /** For each path that a pattern matches, whether it is ignored or, by a "!" pattern, wanted. */
  async match(
    candidates: { path: RawPath; isFolder: boolean }[],
    signal: AbortSignal,
  ): Promise<Map<RawPath, 'ignored' | 'wanted'>> {
    await paced(candidates, signal, ({ path, isFolder }) => {
      this.mirror(parentOf(path));
      if (isFolder) mkdirSync(this.standIn.at(path), { recursive: true });
    });
    const timeout = AbortSignal.timeout(SECONDS * 1000);
    const { code, stdout, stderr } = await this.git
      .attempt(['check-ignore', '--no-index', '--verbose', '--stdin', '-z'], {
        cwd: this.standIn.path,
        // "./" keeps a leading colon from being read as pathspec magic.
        input: nulList(candidates.map(({ path }) => `./${path}`)),
        signal: AbortSignal.any([signal, timeout]),
      })
      .catch((error: unknown) => {
        if (signal.aborted || !timeout.aborted) throw error;
        throw new SnapshotProblem(`matching the .gitignore patterns took over ${SECONDS} s. Simplify them.`);
      });
    if (code !== 0 && code !== 1) throw new GitError('check-ignore', stderr);
    const matches = new Map<RawPath, 'ignored' | 'wanted'>();
    const fields = fromNulList(stdout);
    // A match is its file, line, pattern and path.
    for (let at = 0; at < fields.length; at += 4) {
      const [pattern = '', path = ''] = fields.slice(at + 2, at + 4);
      matches.set(path.slice('./'.length), pattern.startsWith('!') ? 'wanted' : 'ignored');
    }
    return matches;
  }

  private mirror(folder: RawPath): void {
    if (this.mirrored.has(folder)) return;
    if (folder) this.mirror(parentOf(folder));
    this.mirrored.add(folder);
    mkdirSync(this.standIn.at(folder), { recursive: true });
    const rules = childOf(folder, '.gitignore');
    const stats = lstatSync(this.repo.at(rules), { throwIfNoEntry: false });
    if (!stats?.isFile()) return;
    if (stats.size > RULES_BYTES) {
      throw new SnapshotProblem(`${toText(rules)} is over ${RULES_BYTES / 2 ** 20} MiB. Shorten it.`);
    }
    copyFileSync(this.repo.at(rules), this.standIn.at(rules));
  }
}
