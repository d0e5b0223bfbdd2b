import type { ForgeKind, Voice } from '@zombie/contracts';
import { z } from 'zod';
import { accessProblemsOf } from './access-problems';
import { checksOf } from './checks';
import type { Answered, ForgeApi } from './client';
import type { AccessProblem, Activity, Forge, Item, Person, Pull } from './forge';
import type { Repo } from './repo';
import { mayWrite } from './review';
import { Issue, wholeSecond } from './shapes';
import { ownLogin, voiceOf } from './voice';

const End = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullish() });
export const PullAnswer = z.object({
  number: z.int(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  draft: z.boolean().default(false),
  mergeable: z.boolean().nullish(),
  merge_base: z.string().optional(),
  head: End.extend({ label: z.string().nullish() }),
  base: End,
});
export type PullAnswer = z.infer<typeof PullAnswer>;

/** What GitHub and Gitea do alike. */
export abstract class RestForge implements Forge {
  readonly kind: ForgeKind;
  readonly repo: Repo;

  constructor(protected readonly api: ForgeApi) {
    this.kind = api.kind;
    this.repo = api.repo;
  }

  /** Pages with at least the items that were updated at or after `since`. */
  protected abstract updates(since: Date): AsyncIterable<Answered<Item[]>>;
  /** At least what was done at or after `since`. Of two things in one second, the earlier comes first if that is known. */
  protected abstract doings(item: Item, since: Date): Promise<Activity[]>;
  protected abstract standing(pull: PullAnswer): Promise<Pick<Pull, 'branch' | 'baseCommit' | 'conflicts'>>;
  abstract isEditedSince(item: Item, at: Date, by: Person): Promise<boolean>;

  async changedSince(given: Date): Promise<{ items: Item[]; now: Date }> {
    const since = wholeSecond(given);
    const began = performance.now();
    const items = new Map<number, Item>();
    let now: Date | undefined;
    for await (const { body, headers } of this.updates(since)) {
      // The header is written after the reading, by as long as the request took at most.
      now ??= wholeSecond((Date.parse(String(headers.date)) || Date.now()) - (performance.now() - began));
      // An update during the reading shifts the pages, and repeats an item.
      for (const item of body) if (item.updatedAt >= since) items.set(item.number, item);
    }
    const inOrder = [...items.values()].sort((a, b) => +a.updatedAt - +b.updatedAt || a.number - b.number);
    return { items: inOrder, now: now ?? since };
  }

  item(number: number): Promise<Item> {
    return this.api.ask('GET', '/issues/{number}', Issue, { number });
  }

  async activity(item: Item, given: Date): Promise<Activity[]> {
    const since = wholeSecond(given);
    return (await this.doings(item, since)).filter(({ at }) => at >= since).sort((a, b) => +a.at - +b.at);
  }

  self(): Promise<string> {
    return ownLogin(this.api);
  }

  mayWrite(login: string): Promise<boolean | undefined> {
    return mayWrite(this.api, login);
  }

  async pull(number: number): Promise<Pull> {
    const { body: pull } = await this.api.watch('/pulls/{number}', PullAnswer, { number });
    return {
      number,
      url: pull.html_url,
      state: pull.merged ? 'merged' : pull.state,
      commit: pull.head.sha,
      base: pull.base.ref,
      isFromFork: pull.head.repo?.id !== pull.base.repo?.id,
      ...(await this.standing(pull)),
    };
  }

  checks(commit: string): ReturnType<Forge['checks']> {
    return checksOf(this.api, commit);
  }

  voice(number: number): Voice {
    return voiceOf(this.api, number);
  }

  accessProblems(isBrief = false): Promise<AccessProblem[]> {
    return accessProblemsOf(this.api, isBrief);
  }
}
