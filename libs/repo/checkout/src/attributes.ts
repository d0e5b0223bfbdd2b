import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from './git';
import { createGitFolder } from './git-folder';
import { indexFile } from './index-file';
import { fromNulList, MODE, nulList, sameEntry, type RawPath, type TreeEntries, type TreeEntry } from './tree';

/** What git does to a file between its blob and the disk. `auto` leaves alone what is binary, or has CRLF in git. */
export type Conversion = Readonly<{ text: 'always' | 'auto' | 'never'; crlf: boolean; lfs: boolean }>;
export type Conversions = (path: RawPath) => Conversion;

const NONE: Conversion = { text: 'never', crlf: false, lfs: false };
const ASKED = ['text', 'crlf', 'eol', 'filter'];
const REMEMBERED = 8;
const WORDS = /eol=crlf|filter=lfs|text|crlf|eol/g;

export const isAttributeFile = (path: RawPath): boolean =>
  path.endsWith('.gitattributes') && /(^|\/)\.gitattributes$/.test(path);

export const isRegular = ({ mode }: TreeEntry): boolean => mode === MODE.file || mode === MODE.executable;

export const sameConversion = (a: Conversion, b: Conversion): boolean =>
  a.text === b.text && a.crlf === b.crlf && a.lfs === b.lfs;

const attributeFiles = new WeakMap<TreeEntries, TreeEntries>();

export function attributeFilesIn(entries: TreeEntries): TreeEntries {
  const known = attributeFiles.get(entries);
  if (known) return known;
  const files = new Map<RawPath, TreeEntry>();
  entries.forEach((entry, path) => isAttributeFile(path) && isRegular(entry) && files.set(path, entry));
  attributeFiles.set(entries, files);
  return files;
}

/** A change with no entry is a removal. Gives the same map when no .gitattributes has changed. */
export function withAttributeChanges(
  files: TreeEntries,
  changes: Iterable<[RawPath, TreeEntry | undefined]>,
): TreeEntries {
  let changed: Map<RawPath, TreeEntry> | undefined;
  for (const [path, entry] of changes) {
    if (!isAttributeFile(path) || sameEntry(entry, files.get(path))) continue;
    changed ??= new Map(files);
    if (entry && isRegular(entry)) changed.set(path, entry);
    else changed.delete(path);
  }
  return changed ?? files;
}

/** From the values of `ASKED`. "crlf" is the old name of "text". */
function conversionOf([text, crlf, eol, filter]: (string | undefined)[]): Conversion {
  const said = [text, crlf].find((value = '') => ['set', 'unset', 'auto', 'input'].includes(value));
  const isText = said === undefined ? eol === 'lf' || eol === 'crlf' : said !== 'unset';
  return {
    text: isText ? (said === 'auto' ? 'auto' : 'always') : 'never',
    crlf: isText && eol === 'crlf',
    lfs: filter === 'lfs',
  };
}

type Ask = (paths: RawPath[], signal: AbortSignal) => Promise<Buffer>;

/** What one set of .gitattributes files says. Its `words` tell, with no call of git, that most repos need no conversion. */
export class AttributeRules {
  private readonly known = new Map<RawPath, Conversion>();

  constructor(
    readonly files: TreeEntries,
    private readonly words: ReadonlySet<string>,
    private readonly ask: Ask,
  ) {}

  get mayConvert(): boolean {
    return this.words.size > 0;
  }

  get mayUseLfs(): boolean {
    return this.words.has('filter=lfs');
  }

  get mayConvertCheckout(): boolean {
    return this.mayUseLfs || this.words.has('eol=crlf');
  }

  /** The result knows only `paths`. */
  async of(paths: RawPath[], signal: AbortSignal): Promise<Conversions> {
    const open = this.mayConvert ? paths.filter((path) => !this.known.has(path)) : [];
    // Each answer is a path, an attribute and its value.
    const fields = open.length > 0 ? fromNulList(await this.ask(open, signal)) : [];
    open.forEach((path, index) => {
      const conversion = conversionOf(ASKED.map((_, nth) => fields[(index * ASKED.length + nth) * 3 + 2]));
      const lfs = conversion.lfs && !isAttributeFile(path);
      this.known.set(path, lfs || conversion.text !== 'never' ? { ...conversion, lfs } : NONE);
    });
    return (path) => this.known.get(path) ?? NONE;
  }
}

const NO_RULES = new AttributeRules(new Map(), new Set(), () => Promise.resolve(Buffer.alloc(0)));

/**
 * Reads .gitattributes files from a repo's `objects`, never from a folder that sandboxed code writes. Git is asked in a
 * git folder of its own under `scratch`, where no other rules apply and no filter is defined.
 */
export class Attributes {
  private readonly sets = new Map<string, AttributeRules>();

  constructor(
    private readonly git: Git,
    private readonly place: { objects: string; scratch: string },
  ) {}

  async rulesOf(files: TreeEntries, signal: AbortSignal): Promise<AttributeRules> {
    if (files.size === 0) return NO_RULES;
    const lines = [...files].map(([path, { id }]) => `${id} ${path}`);
    const key = lines.sort().join('\0');
    const ask: Ask = (paths, signal) => this.checkAttr(files, paths, signal);
    const rules = this.sets.get(key) ?? new AttributeRules(files, await this.wordsIn(files, signal), ask);
    if (this.sets.size > REMEMBERED) this.sets.clear();
    this.sets.set(key, rules);
    return rules;
  }

  private async wordsIn(files: TreeEntries, signal: AbortSignal): Promise<Set<string>> {
    const words = new Set<string>();
    const sink = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      let text = '';
      for await (const chunk of chunks) {
        text = text.slice(-'filter=lfs'.length) + chunk.toString('latin1');
        for (const [word] of text.matchAll(WORDS)) words.add(word);
      }
    };
    const input = [...files.values()].map(({ id }) => id).join('\n');
    await this.git.bytes(['cat-file', '--batch'], { input, sink, signal });
    return words;
  }

  private async checkAttr(files: TreeEntries, paths: RawPath[], signal: AbortSignal): Promise<Buffer> {
    const gitDir = join(this.place.scratch, randomUUID());
    const [{ id } = { id: '' }] = files.values();
    try {
      await createGitFolder(gitDir, id);
      await rm(join(gitDir, 'info/attributes'));
      await writeFile(
        join(gitDir, 'index'),
        indexFile(id, files, () => undefined),
      );
      const env = { GIT_DIR: gitDir, GIT_OBJECT_DIRECTORY: this.place.objects, GIT_ATTR_NOSYSTEM: '1', GIT_FLUSH: '0' };
      const args = ['check-attr', '--cached', '--stdin', '-z', ...ASKED];
      return await this.git.bytes(args, { cwd: gitDir, env, input: nulList(paths), signal });
    } finally {
      await rm(gitDir, { recursive: true, force: true });
    }
  }
}
