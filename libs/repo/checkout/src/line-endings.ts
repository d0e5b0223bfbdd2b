import { createReadStream, createWriteStream, mkdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isRegular, type AttributeRules } from './attributes';
import { Folder } from './disk';
import { indexFile } from './index-file';
import type { LiveFolder } from './live-folder';
import type { Stored } from './record';
import type { GitStore } from './store';
import { fromNulList, nulList, parentOf } from './tree';

/**
 * Gives stored files the line endings that the rules want in git. Git does it, on copies, since it must not run in a
 * folder that sandboxed code writes. A file that a process has removed meanwhile is left out.
 */
export async function normalise(
  { store, repo, rules }: { store: GitStore; repo: LiveFolder; rules: AttributeRules },
  files: Stored[],
  isDryRun: boolean,
  signal: AbortSignal,
): Promise<Stored[]> {
  const paths = files.map(({ path }) => path);
  const conversionOf = await rules.of(paths, signal);
  const texts = files.filter(({ path, stats }) => conversionOf(path).text !== 'never' && stats.size > 0);
  if (texts.length === 0) return files;

  return store.withScratch(async (scratch) => {
    const copies = new Folder(`${scratch}/w`);
    const [index, gone] = [new Map(rules.files), new Set<Stored>()];
    mkdirSync(copies.path, { recursive: true });
    for (const text of texts) {
      const { path, stats } = text;
      using file = repo.pin(path);
      if (!file?.stats.isFile()) {
        gone.add(text);
        continue;
      }
      mkdirSync(copies.at(parentOf(path)), { recursive: true });
      await pipeline(createReadStream(file.at, { end: stats.size - 1 }), createWriteStream(copies.at(path)), {
        signal,
      });
      // Under text=auto, git leaves a file alone that has CRLF in the index.
      const committed = store.groundEntries.get(path);
      if (committed && isRegular(committed)) index.set(path, committed);
    }
    await writeFile(
      `${scratch}/index`,
      indexFile(store.base.tree, index, () => undefined),
    );
    const git = store.git(signal).with({ cwd: copies.path, env: { GIT_INDEX_FILE: `${scratch}/index` } });
    const add = ['update-index', '--add', ...(isDryRun ? ['--info-only'] : []), '-z', '--stdin'];
    const input = nulList(texts.filter((text) => !gone.has(text)).map(({ path }) => path));
    await git.bytes(['-c', 'core.safecrlf=false', ...add], { input });
    const lines = fromNulList(await git.bytes(['ls-files', '--stage', '-z']));
    const ids = new Map(lines.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(' ')[1]]));
    const isText = new Set(texts);
    return files.flatMap((file) => {
      const id = isText.has(file) ? ids.get(file.path) : undefined;
      return gone.has(file) ? [] : [id ? { ...file, entry: { ...file.entry, id } } : file];
    });
  });
}
