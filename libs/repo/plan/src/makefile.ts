import { posix } from 'node:path';
import picomatch from 'picomatch';
import { UNKNOWN } from './infer/shell';
import { skim } from './repo-files';
import type { RepoFiles } from './repo-files';

const MAX_FILES = 100;
const MAX_EXPANSIONS = 2000;

/** The one that make itself would read. */
export const makefileOf = (repo: RepoFiles): string | undefined =>
  ['GNUmakefile', 'makefile', 'Makefile'].find((name) => repo.files.includes(name));

/** Logical lines, without comments, blanks and `define` blocks. */
function statements(text: string): string[] {
  let defines = 0;
  return text
    .replace(/\\\r?\n/g, ' ')
    .split('\n')
    .map((line) => (line.split('#', 1)[0] ?? '').trimEnd())
    .filter((line) => {
      if (/^ *((export|override) +)*define\s/.test(line)) defines += 1;
      else if (defines > 0 && /^ *endef\b/.test(line)) defines -= 1;
      else return defines === 0 && line !== '';
      return false;
    });
}

/** A make target or a recipe of just. */
export interface Task {
  needs: string[];
  lines: string[];
}

export interface Tasks {
  byName: Map<string, Task>;
  /** The one that runs when none is named. */
  first?: string;
}

/** Fills in plain variables. The result of a function is unknown, except of those that only pass names on. */
function expand(text: string, variables: ReadonlyMap<string, string>): string {
  let [result, left] = [text.replaceAll('$$', '\0'), MAX_EXPANSIONS];
  const valueOf = (inner: string): string =>
    variables.get(inner) ??
    /^(?:wildcard|sort|strip) (.*)/.exec(inner)?.[1] ??
    (/^(\w+|(info|warning) .*)$/.test(inner) ? '' : UNKNOWN);
  for (let before; before !== result && result.length < 100_000;) {
    before = result;
    result = result.replace(/\$(?:\(([^$()]*)\)|\{([^${}]*)\})/g, (_, round?: string, curly?: string) =>
      left-- > 0 ? valueOf(round ?? curly ?? '') : UNKNOWN,
    );
  }
  return result
    .replace(/\$[({]/g, `${UNKNOWN} (`)
    .replace(/\$./g, UNKNOWN)
    .replaceAll('\0', '$');
}

const wordsOf = (text: string): string[] => text.split(/[\s|]+/).filter(Boolean);

/** The rules that have a recipe or prerequisites. Reads the text only, since asking make would run the repo's code. */
export async function makeTargets(repo: RepoFiles): Promise<Tasks> {
  const variables = new Map(Object.entries({ MAKE: 'make', CURDIR: '.', PWD: '.', CC: 'cc', CXX: 'c++', RM: 'rm' }));
  const rules = new Map<string, Task>();
  const seen = new Set<string>();
  const readFile = async (path: string): Promise<void> => {
    if (seen.size >= MAX_FILES || seen.size === seen.add(path).size) return;
    let current: Task[] = [];
    for (const line of statements(await skim(repo, path))) {
      const [, name, sign, value = ''] = /^ *(?:(?:export|override) +)*([\w.-]+)\s*([:?+!]*)=\s*(.*)$/.exec(line) ?? [];
      const included = /^ *[-s]?include\s(.*)$/.exec(line)?.[1];
      if (line.startsWith('\t')) {
        for (const rule of current) rule.lines.push(line);
      } else if (name) {
        const before = variables.get(name);
        const own = sign === '!' ? UNKNOWN : sign?.includes(':') ? expand(value, variables) : value;
        variables.set(name, sign === '+' ? `${before ?? ''} ${own}` : sign === '?' ? (before ?? own) : own);
      } else if (included) {
        for (const word of wordsOf(expand(included, variables))) {
          // What is unknown at the start of a path is nearly always the makefile's own folder.
          const wanted = posix.normalize(word.replace(new RegExp(`^${UNKNOWN}/?`), './'));
          const matches = /^[\w./*-]{1,200}$/.test(wanted) && wanted.split('*').length === 2 && picomatch(wanted);
          for (const file of matches ? repo.paths.filter((each) => matches(each)) : [wanted]) await readFile(file);
        }
      } else {
        const [, targets, needs = '', recipe] = /^([^:=]+)::?([^;=]*)(?:;(.*))?$/.exec(expand(line, variables)) ?? [];
        if (targets === undefined) continue;
        current = wordsOf(targets).map((target) => {
          const rule = rules.get(target) ?? { needs: [], lines: [] };
          rule.needs.push(...wordsOf(needs));
          if (recipe?.trim()) rule.lines.push(recipe.replaceAll('$', '$$$$'));
          rules.set(target, rule);
          return rule;
        });
      }
    }
  };
  const top = makefileOf(repo);
  if (top) await readFile(top);

  const lineOf = (line: string): string =>
    expand(line, variables).replace(/^[\s@+]*(-?)[\s@+]*(.*)/, (_, ignored, rest: string) =>
      ignored ? `${rest} || true` : rest,
    );
  const real = [...rules].filter(
    ([name, { needs, lines }]) => !/^\.[A-Z_]+$/.test(name) && needs.length + lines.length > 0,
  );
  return {
    byName: new Map(real.map(([name, { needs, lines }]) => [name, { needs, lines: lines.map(lineOf) }])),
    first: variables.get('.DEFAULT_GOAL') ?? real.find(([name]) => !/^\.|%/.test(name))?.[0],
  };
}
