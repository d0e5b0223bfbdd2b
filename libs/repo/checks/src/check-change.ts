import { setImmediate } from 'node:timers/promises';
import { differences, toText, type TreeEntries, type TreeEntry } from '@zombie/checkout';
import { LISTED_IN_REPORT, oneLine, SECRET_MARKS, type ChangeReport, type Finding } from '@zombie/contracts';
import { isCode, isFile, isTest, kindOf, type Read } from '@zombie/judges';
import type { ChangedPath } from './changed-path';
import { examine, type CodeFile, type FileAnswers } from './code';
import { bounded, finding, named, shownPath } from './finding';
import { junkIn, largeFile } from './junk';
import { limits } from './limits';
import { lineFinder, newLines } from './lines';
import { notesOn } from './notes';
import { repeatedTests } from './repeated-tests';
import { isKeyStore, secretsIn, withoutSecrets } from './secrets';
import { answersIn } from './sources/answers';
import { namesIn, type RepoNames } from './sources/test-data';
import { grammarOf } from './syntax/grammars';
import { parse } from './syntax/source';
import { compareTests, type ChangedSuite } from './tests/findings';
import { roughSuiteOf } from './tests/suite';
import { workflowsIn } from './workflows';

export interface Change {
  base: TreeEntries;
  work: TreeEntries;
  read: Read;
  /** Hides the installation's own secrets in the names of tests, which are all that the result quotes. */
  mask?: (text: string) => Promise<string>;
  signal?: AbortSignal;
}

export type Checked = Pick<ChangeReport, 'findings' | 'tests_added' | 'tests_removed'>;

const READ_AT_ONCE = 32;
const GENERATED = /\.min\.js$|(?:^|\/)(?:vendor|third_party|dist|node_modules)\//;

const isTable = (path: string, text: string): boolean =>
  path.endsWith('.json') && !kindOf(path) && text.length < 16_000;

/** What the files have shown so far. */
class Examination {
  readonly findings: Finding[] = [];
  readonly suites: ChangedSuite[] = [];
  readonly answers: FileAnswers[] = [];
  readonly unchecked = { large: [] as string[], unread: [] as string[], language: [] as string[] };
  private room = limits.codeBytes;
  private repoNames: RepoNames | undefined;

  constructor(private readonly change: Change) {}

  /** A text is undefined for a file that is too large to read. */
  async addFile(
    { path, after: entry }: ChangedPath,
    [rawBefore, rawAfter]: (string | undefined)[],
    isJunk: boolean,
  ): Promise<void> {
    if (!isJunk) this.findings.push(...largeFile(path, rawBefore?.length ?? Infinity, rawAfter?.length ?? Infinity));
    if (isFile(entry) && isKeyStore(path, rawAfter ?? ''))
      this.findings.push(
        finding(
          'secret',
          'hold',
          { path, cause: entry.id },
          'is a file of keys or passwords, which a push would publish.',
        ),
      );
    if (rawAfter === undefined && rawBefore !== undefined)
      this.findings.push(
        finding(
          'secret',
          'hold',
          { path, cause: entry?.id },
          'is too large to be searched for secrets, which a push would publish.',
        ),
      );
    if (rawAfter === undefined) return void this.unchecked.unread.push(path);
    const [before, after] = [toText(rawBefore ?? ''), toText(rawAfter)];
    if (!isKeyStore(path, rawAfter)) await this.addSecrets(path, before, after);
    await this.addMarks(path, before, after);
    if (!isJunk && !before && isTable(path, after)) return this.addTable(path, after);
    if (isJunk || !(isCode(path) || grammarOf(path)) || GENERATED.test(path)) return;
    const size = Math.max(before.length, after.length);
    if (size > Math.min(this.room, limits.codeFileBytes)) return void this.unchecked.large.push(path);
    this.room -= size;
    await this.addCode({ path, before, after, lines: newLines(before, after) });
  }

  /** A new file of data may be a source's lookup table. */
  private async addTable(path: string, text: string): Promise<void> {
    const source = text.length < this.room ? await parse('.js', `(${text})`) : undefined;
    if (!source) return;
    this.room -= text.length;
    this.answers.push({
      path,
      before: '',
      answers: answersIn(source, () => true),
      names: [],
      isNew: () => true,
      lineOf: lineFinder(source.text),
    });
  }

  private async addSecrets(path: string, before: string, after: string): Promise<void> {
    const found = await secretsIn(path, after);
    if (found.length === 0) return;
    const [old, lineOf] = [new Set((await secretsIn(path, before)).map(({ value }) => value)), lineFinder(after)];
    for (const { what, value, at } of found) {
      if (!old.has(value))
        this.findings.push(
          finding(
            'secret',
            'hold',
            { path, line: lineOf(at), cause: value },
            `holds what looks like ${what}, which a push would publish.`,
          ),
        );
    }
  }

  /** An agent is shown a mark in place of a secret, and one that writes a whole file puts the mark there. */
  private async addMarks(path: string, before: string, after: string): Promise<void> {
    const marks = [...after.matchAll(SECRET_MARKS)].filter(([mark]) => !before.includes(mark));
    const shown = marks.length > 0 && (await this.change.mask?.(before));
    const { 0: mark, index = 0 } = marks.find(([each]) => shown && shown.includes(each)) ?? {};
    if (!mark) return;
    const problem = `has ${mark}, which is only what the agent was shown of a secret there. Restore that line with git.`;
    this.findings.push(
      finding('masked_secret', 'flag', { path, line: lineFinder(after)(index), cause: mark }, problem),
    );
  }

  private async addCode(file: CodeFile): Promise<void> {
    const { path, before, after, lines } = file;
    this.findings.push(...notesOn(path, lines));
    const found = await examine(file, () => (this.repoNames ??= namesIn([...this.change.work.keys()].map(toText))));
    if (found) {
      this.findings.push(...found.findings);
      if (found.suite) this.suites.push(found.suite);
      if (found.answers) this.answers.push(found.answers);
      return;
    }
    this.unchecked[grammarOf(path) ? 'large' : 'language'].push(path);
    if (isTest(path))
      this.suites.push({
        path,
        before: roughSuiteOf(before),
        after: roughSuiteOf(after),
        lineOf: lineFinder(after),
        isNewLine: () => false,
      });
  }
}

const NOT_CHECKED = {
  unread: 'Too large to be read, even for secrets',
  large: 'Too large or too deeply nested to be checked as code',
  language: 'In a language that the checks do not parse',
};

/** The files that only moved, on both sides. Their content is not new, unless it left or joined the tests. */
function movedIn(changes: ChangedPath[]): Set<ChangedPath> {
  const keyOf = (path: string, entry: TreeEntry): string => `${entry.id} ${isTest(path)} ${path.split('.').at(-1)}`;
  const gone = new Map(
    changes.flatMap((change) =>
      change.before && !change.after ? [[keyOf(change.path, change.before), change] as const] : [],
    ),
  );
  return new Set(
    changes.flatMap((change) => {
      const key = change.after && !change.before ? keyOf(change.path, change.after) : '';
      const from = gone.get(key);
      gone.delete(key);
      return from ? [from, change] : [];
    }),
  );
}

async function hideSecrets(tests: { name: string }[], mask: Change['mask']): Promise<void> {
  if (tests.length === 0) return;
  const names = tests.map(({ name }) => name.replaceAll('\n', ' ')).join('\n');
  const hidden = (await withoutSecrets(mask ? await mask(names) : names)).split('\n');
  for (const [at, test] of tests.entries()) test.name = hidden[at] ?? '';
}

/** Checks a change by its files alone. It runs none of them. */
export async function checkChange(change: Change): Promise<Checked> {
  const { base, work, read, signal } = change;
  const changes = differences(base, work).map((raw): ChangedPath => ({
    path: toText(raw),
    before: base.get(raw),
    after: work.get(raw),
  }));
  const junk = junkIn(
    changes.flatMap(({ path, before }) => (before ? [] : path)),
    () => [...base.keys()].map(toText),
  );
  const moved = movedIn(changes);
  const files = changes.filter((file) => !moved.has(file));
  const seen = new Examination(change);
  const textOf = async (entry: TreeEntry | undefined): Promise<string | undefined> =>
    isFile(entry) ? read(entry.id) : '';
  for (let at = 0; at < files.length; at += READ_AT_ONCE) {
    const batch = files.slice(at, at + READ_AT_ONCE);
    const texts = await Promise.all(batch.map(({ before, after }) => Promise.all([textOf(before), textOf(after)])));
    for (const [index, file] of batch.entries()) {
      await seen.addFile(file, texts[index] ?? [], junk.paths.has(file.path));
      // Parsing holds the thread, which the service's other jobs share.
      await setImmediate(undefined, { signal });
    }
  }

  await hideSecrets(
    seen.suites.flatMap(({ before, after }) => [...before.tests, ...after.tests]),
    change.mask,
  );
  const tests = compareTests(seen.suites);
  const unchecked = (['unread', 'large', 'language'] as const).flatMap((why) =>
    seen.unchecked[why].length > 0
      ? finding(
          'not_checked',
          'note',
          { cause: why },
          `${NOT_CHECKED[why]}: ${named(seen.unchecked[why].map(shownPath))}.`,
        )
      : [],
  );
  const findings = bounded([
    ...unchecked,
    ...workflowsIn(changes),
    ...junk.findings,
    ...seen.findings,
    ...tests.findings,
    ...(await repeatedTests(seen.answers, base, read)),
  ]);
  const listed = (all: typeof tests.added): Checked['tests_added'] => ({
    count: all.length,
    tests: all.slice(0, LISTED_IN_REPORT).map(({ file, name }) => ({ path: file.path, name: oneLine(name, 200) })),
  });
  return { findings, tests_added: listed(tests.added), tests_removed: listed(tests.removed) };
}
