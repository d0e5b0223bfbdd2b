import { UNKNOWN } from './infer/shell';
import type { Task, Tasks } from './makefile';
import { skim, type RepoFiles } from './repo-files';

export const justfileOf = (repo: RepoFiles): string | undefined =>
  repo.files.find((name) => /^\.?justfile$/i.test(name));

/** The recipes that can be run with no argument. */
export async function justRecipes(repo: RepoFiles): Promise<Tasks> {
  const file = justfileOf(repo);
  const variables = new Map<string, string>();
  const byName = new Map<string, Task>();
  let current: Task | undefined;
  for (const line of (file ? await skim(repo, file) : '').replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (/^\s/.test(line)) {
      const filled = line.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (_, name: string) => variables.get(name) ?? UNKNOWN);
      current?.lines.push(
        filled
          .trim()
          .replace(/^@/, '')
          .replace(/^-(.*)/, '$1 || true'),
      );
      continue;
    }
    const [, variable, value = ''] = /^(?:export )?([\w-]+)\s*:=\s*["']([^"']*)["']\s*$/.exec(line) ?? [];
    if (variable) variables.set(variable, value);
    const [, name, parameters = '', needs = ''] =
      /^@?([\w-]+)((?:[^:"']|"[^"]*"|'[^']*')*):(?!=)([^#]*)/.exec(line) ?? [];
    const given = [...parameters.matchAll(/(\*?)\$?([\w-]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S+)))?/g)];
    const defaults = given.map(
      ([, star, key = '', ...values]) => [key, values.find(isSet) ?? (star ? '' : undefined)] as const,
    );
    current =
      name && defaults.every(([, each]) => isSet(each))
        ? { needs: needs.match(/[\w-]+/g) ?? [], lines: [] }
        : undefined;
    for (const [key, each = UNKNOWN] of name ? defaults : []) variables.set(key, each);
    if (name && current) byName.set(name, current);
  }
  return { byName, first: [...byName.keys()][0] };
}

const isSet = (value: string | undefined): boolean => value !== undefined;
