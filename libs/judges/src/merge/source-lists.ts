import { nameOf, stemOf, type Change } from '../change';
import { kindOf } from '../names';

const EXTENSION = '(?:c|cc|cpp|cxx|h|hh|hpp|S|java)';
const SOURCE_FILE = new RegExp(`\\.${EXTENSION}$`);
/** A word, with a variable for its folder at most. Nothing in it can run. */
const WORD = /(['"]?)(?:\$[({]\w{1,60}[)}])?[\w./+-]+\1/g;
const SOURCE_WORD = new RegExp(`\\w\\.(?:${EXTENSION}|l?o)['"]?$`);
const BETWEEN = /^(?:[ \t,]|\\\r?\n)+$/;
const BETWEEN_LINES = /^[\s,]+$/;

/** The names by which a build file may know the sources that the change adds and removes. */
export type Sources = { added: Set<string>; removed: Set<string> };

export function sourcesOf({ base, work, paths }: Change, isJudge: (path: string) => boolean): Sources {
  const namesOf = (files: string[]): string[] =>
    files.flatMap((path) => [nameOf(path), `${stemOf(path)}.o`, `${stemOf(path)}.lo`]);
  const sources = paths.filter((path) => SOURCE_FILE.test(path) && !kindOf(path) && !isJudge(path));
  const [added, removed] = [
    sources.filter((path) => !base.files.has(path)),
    sources.filter((path) => !work.files.has(path)),
  ];
  const staying = new Set(
    removed.length > 0
      ? namesOf(
          [...base.files.keys()].filter((path) => SOURCE_FILE.test(path) && (work.files.has(path) || kindOf(path))),
        )
      : [],
  );
  return { added: new Set(namesOf(added)), removed: new Set(namesOf(removed).filter((name) => !staying.has(name))) };
}

/** Sources named one after another. `lead` is the word before them, such as a variable's name. */
type List = { lead: string; words: string[]; start: number; end: number };

function listsIn(text: string, between: RegExp): List[] {
  const lists: List[] = [];
  let lead = '';
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const last = lists.at(-1);
    if (!SOURCE_WORD.test(word)) lead = word === '+' ? lead : word.replace(/\+$/, '');
    else if (last && index - last.end < 200 && between.test(text.slice(last.end, index))) {
      last.words.push(word);
      last.end = index + word.length;
    } else lists.push({ lead, words: [word], start: index, end: index + word.length });
  }
  return lists;
}

/**
 * A build file as in `before`, with its lists of sources following the files that the change adds and removes. New
 * names go last, since the first may be the only one that a rule uses.
 */
export function mergeSourceLists(name: string, before: string, after: string, { added, removed }: Sources): string {
  if (added.size + removed.size === 0) return before;
  const between = /^(CMakeLists|meson|BUILD)|\.cmake$/.test(name) ? BETWEEN_LINES : BETWEEN;
  const isIn =
    (names: Set<string>) =>
    (word: string): boolean =>
      names.has(nameOf(word.replace(/['"]|^\$[({]\w+[)}]/g, '')));
  const keyOf = ({ lead, words }: List): string =>
    [lead, ...words.filter((word) => !isIn(added)(word) && !isIn(removed)(word)).sort()].join(' ');
  const [old, now] = [listsIn(before, between), listsIn(after, between)];
  const grown = new Map<string, string[]>();
  for (const list of now)
    grown.set(keyOf(list), [...(grown.get(keyOf(list)) ?? []), ...list.words.filter(isIn(added))]);

  let [merged, at] = ['', 0];
  for (const list of old) {
    // A list of only new names, as after "+=", joins the others with its lead.
    const words = [
      ...new Set([
        ...list.words.filter((word) => !isIn(removed)(word)),
        ...(grown.get(keyOf(list)) ?? []),
        ...(grown.get(list.lead) ?? []),
      ]),
    ];
    if (words.join() === list.words.join()) continue;
    merged += before.slice(at, list.start) + words.join(/^(meson|BUILD)/.test(name) ? ', ' : ' ');
    at = list.end;
  }
  return merged + before.slice(at);
}
