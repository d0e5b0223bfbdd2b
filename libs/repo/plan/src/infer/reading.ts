import type { RepoFiles } from '../repo-files';
import { UNKNOWN, type Command } from './shell';

export const ROLES = ['lint', 'typecheck', 'test', 'build'] as const;
export type Role = (typeof ROLES)[number];

/** What a Python environment must hold. An extra or a group may be `*`, for all. A tool is named as it is run. */
export interface PythonWant {
  kind: 'extra' | 'group' | 'file' | 'package' | 'project' | 'tool';
  name: string;
}

/** What set-up must do in a folder. */
export type Need = { folder: string } & ({ step: string; from: string } | { python: PythonWant });

/** A command that can be a gate, or a part of one. */
export interface Check {
  role: Role;
  /** The roles of all that it runs. */
  covers: Role[];
  /** For a script: the folders in which it runs tests. */
  tested?: string[];
  /** The toolchain's name. */
  kind: string;
  command: Command;
  needs: Need[];
  /** The words that enter the project's environment, such as `poetry run`. They go before whatever starts the command. */
  via?: string[];
}

/**
 * Something that is no check. What is `unknown` may be fine inside the repo's own scripts. What `cannot run` in a gate
 * rules out any script that holds it, and so does what `publishes`. What `fetches` is set-up's work.
 */
export interface Skipped {
  what: string;
  why: string;
  kind: 'unknown' | 'cannot run' | 'publishes' | 'fetches' | 'replaced';
}

/** What some commands turned out to be. */
export interface Reading {
  checks: Check[];
  /** Of the commands that install. */
  needs: Need[];
  skipped: Skipped[];
}

export interface Reader {
  repo: RepoFiles;
  /** The repo as seen from one of its folders. */
  at(folder: string): RepoFiles;
  read(command: Command): Promise<Reading>;
  /** The commands of a script that is known by `key`. One that leads back to itself is empty the second time. */
  readInside(key: string, commands: readonly Command[]): Promise<Reading>;
  /** This is within one of the repo's own scripts or recipes. */
  isInside: boolean;
}

export const NOTHING: Reading = { checks: [], needs: [], skipped: [] };

export const merged = (...all: Partial<Reading>[]): Reading => ({
  checks: all.flatMap(({ checks = [] }) => checks),
  needs: all.flatMap(({ needs = [] }) => needs),
  skipped: all.flatMap(({ skipped = [] }) => skipped),
});

export const nameOf = ({ words }: Command): string => words.join(' ').replace(new RegExp(`'?${UNKNOWN}'?`, 'g'), '…');

export const skip = (command: Command, kind: Skipped['kind'], why: string): Reading =>
  merged({ skipped: [{ what: nameOf(command), why, kind }] });

export const unknown = (command: Command): Reading => skip(command, 'unknown', 'not known as a check');

export const check = (kind: string, role: Role, command: Command, needs: Need[] = []): Reading =>
  merged({ checks: [{ role, covers: [role], kind, command, needs }] });

export const stepsIn = (folder: string, from: string, steps: readonly string[]): Need[] =>
  steps.map((step) => ({ folder, step, from }));

const NAMES: [Role, RegExp][] = [
  ['typecheck', / (types?|typecheck|typechecks|typechecking|typing|typings|tsc|tsd|mypy|pyright) /],
  ['lint', / (\w*lint|linting|format|formatting|fmt|prettier|style|vet|clippy|flake8|ruff) /],
  ['test', / (tests?|unit|unittests?|runtests?|spec|specs|pytest|jest|vitest|mocha) /],
  ['build', / (build|compile|bundle) /],
];

/** What a script's name says of it, as in `test:unit` or `check-types`. */
export function roleOfName(name: string): Role | undefined {
  const words = ` ${name.toLowerCase().replace(/[^a-z0-9]+/g, ' ')} `;
  return words.startsWith(' build ') ? 'build' : NAMES.find(([, pattern]) => pattern.test(words))?.[0];
}

/** Why a script with this inside cannot be a gate as it is. */
export function barIn({ skipped }: Reading): Omit<Skipped, 'what'> | undefined {
  const bar = skipped.find(({ kind }) => kind === 'publishes') ?? skipped.find(({ kind }) => kind !== 'unknown');
  return bar && { kind: bar.kind, why: bar.why.startsWith('it runs ') ? bar.why : `it runs ${bar.what}: ${bar.why}` };
}

/**
 * A call of a script, recipe or target, given what is `inside` it. If a part of that cannot be in a gate, the other
 * parts stand in for it, provided that each is understood.
 */
export function wrapping(
  command: Command,
  name: string,
  inside: Reading,
  own?: Pick<Check, 'kind' | 'needs'>,
): Reading {
  const { checks, skipped } = inside;
  const bar = barIn(inside);
  if (bar) {
    const parts = checks.map((part) => {
      const isExact = part.command.isExact && command.isExact && skipped.every(({ kind }) => kind !== 'unknown');
      return { ...part, command: { ...part.command, isExact }, needs: [...(own?.needs ?? []), ...part.needs] };
    });
    return merged({ checks: parts, needs: inside.needs }, skip(command, bar.kind, bar.why));
  }
  if (checks.length + skipped.length === 0) return merged({ needs: inside.needs });
  const covers = checks.flatMap((part) => part.covers);
  const named = roleOfName(name);
  const found = (['test', 'lint', 'typecheck', 'build'] as const).find((role) => covers.includes(role));
  // A name alone does not vouch for a script that does other things too, such as "update-snapshots".
  const isCheck = /^(ci|check|verify|validate|cov)/.test(name);
  const role =
    named ??
    (skipped.length === 0 || isCheck ? found : undefined) ??
    (/^check\W(?!links|urls|deps|updates)/.test(name) ? 'lint' : undefined);
  if (!role || /(^|\W)(fix|update|write|watch|clean|gen|generate|install|setup)(\W|$)/.test(name))
    return unknown(command);
  const kind = own?.kind ?? checks[0]?.kind ?? 'script';
  const via = checks.find((part) => part.via)?.via;
  const all = [...(own?.needs ?? []), ...inside.needs, ...checks.flatMap((part) => part.needs)];
  const tested = checks.flatMap((part) => part.tested ?? (part.role === 'test' ? part.command.folder : []));
  return merged({ checks: [{ role, covers: [role, ...covers], tested, kind, command, needs: all, via }] });
}
