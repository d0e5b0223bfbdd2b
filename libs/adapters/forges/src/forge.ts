import type { ForgeKind, Voice } from '@zombie/contracts';
import type { Repo } from './repo';

export interface Person {
  login: string;
  isBot: boolean;
}

/** An issue or a pull request, as a list shows it. */
export interface Item {
  number: number;
  isPull: boolean;
  isOpen: boolean;
  title: string;
  body: string;
  author: Person;
  labels: string[];
  url: string;
  createdAt: Date;
  updatedAt: Date;
}

/** A comment on a line of the diff. */
export interface Remark {
  path: string;
  line: number | undefined;
  hunk: string;
  body: string;
}

/** What someone did on an item. `id` is the same at every reading, and no other activity of the repo has it. */
export type Activity = { id: string; at: Date; by: Person } & (
  | { kind: 'comment'; body: string; /** For `Voice.acknowledge`. */ ref: string }
  | { kind: 'review'; state: 'approved' | 'changes_requested' | 'commented'; body: string; remarks: Remark[] }
  | { kind: 'labeled'; label: string }
  | { kind: 'closed' | 'merged' | 'reopened' }
);

export interface Pull {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  branch: string;
  commit: string;
  base: string;
  /** The present head of the base's branch, as far as the forge says. */
  baseCommit: string;
  isFromFork: boolean;
  /** Undefined while the forge has not worked it out. Being a draft is no conflict. On Gitea, a conflict
   * is known only from a second reading, five seconds on, and never for a draft. */
  conflicts: boolean | undefined;
}

/** A status or a check that has failed on a commit. */
export interface FailedCheck {
  /** Another attempt of the same job has another. */
  id: string;
  name: string;
  url: string | undefined;
  /** The end of its job's log, or else what the check says of itself. Only the forge, and where it redirects, is asked. */
  log(): Promise<string>;
}

/** What a token cannot do, and how to mend that. */
export interface AccessProblem {
  problem: string;
  /** Whether no work could be delivered. Otherwise one feature is lost, such as CI's logs. */
  isFatal: boolean;
}

/**
 * One repo on GitHub, Gitea or Forgejo. A request fails with a `ForgeError`, which is a `PlaceError`. A reading that is
 * repeated is a conditional request where the forge has those.
 */
export interface Forge {
  readonly kind: ForgeKind;
  readonly repo: Repo;
  /** Items that were updated at or after `since`, oldest update first. `now` is the forge's clock before the reading. */
  changedSince(since: Date): Promise<{ items: Item[]; now: Date }>;
  item(number: number): Promise<Item>;
  /**
   * What was done at or after `since`, oldest first, without what is only drafted. An edit is no activity. The cost does
   * not grow with what lies before `since`.
   */
  activity(item: Item, since: Date): Promise<Activity[]>;
  /** Whether the title or the description may have been changed at or after `at`, by anyone but `by`. Edits of
   * a description whose author may write need not count. */
  isEditedSince(item: Item, at: Date, by: Person): Promise<boolean>;
  /** The account that the token writes as. */
  self(): Promise<string>;
  /** Undefined if the forge does not tell this token. */
  mayWrite(login: string): Promise<boolean | undefined>;
  pull(number: number): Promise<Pull>;
  /** Of the latest attempts on that commit. `isPending` while any other is still running. */
  checks(commit: string): Promise<{ failed: FailedCheck[]; isPending: boolean }>;
  /** The `ref` "item" acknowledges the issue or pull request itself. */
  voice(number: number): Voice;
  /**
   * Finds out what the token lacks for all of the above and for pull requests, and changes nothing. `isBrief` takes one
   * request, for a token whose own permissions were tried on another repo.
   */
  accessProblems(isBrief?: boolean): Promise<AccessProblem[]>;
}
