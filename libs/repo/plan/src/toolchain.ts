import type { Reader, Reading } from './infer/reading';
import type { Command } from './infer/shell';
import type { RepoFiles } from './repo-files';

/** The commands that a project of some kind is usually checked with, in order, and the file that shows it. */
export interface Usual {
  from: string;
  commands: string[];
  /** Linters that the project does not say how to run. They count only in a repo with no CI to say otherwise. */
  guesses?: string[];
  /** Checks that need no reading. */
  ready?: Reading;
}

/**
 * What is known of one language's tools. Set-up installs into the checkout or $HOME, which are all that is kept, and
 * puts programs in $HOME/.local/bin, which is first on the sandbox's PATH.
 */
export interface Toolchain {
  name: string;
  /** The files that mark a project's folder, the most telling first. */
  manifests: string[];
  /** Steps that install the dependencies, for gates that were not inferred. */
  setup?(project: RepoFiles): string[] | Promise<string[]>;
  usual(project: RepoFiles, manifest: string): Usual | Promise<Usual>;
  /** Undefined for a command that is not one of its own. */
  read?(command: Command, reader: Reader): Reading | undefined | Promise<Reading | undefined>;
}

export const LOCAL_BIN = '"$HOME/.local/bin"';

/** One step that stays whole between two `&&`. */
export const orElse = (first: string, second: string): string => `{ ${first} || ${second}; }`;

/** A pattern for any one of the words, which are patterns themselves. */
export const oneOf = (words: TemplateStringsArray): RegExp =>
  new RegExp(`^(?:${words.raw.join('').trim().split(/\s+/).join('|')})$`);
