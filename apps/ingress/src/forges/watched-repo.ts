import { upstreamOf, type ForgeTrigger, type PlaceOf, type ThreadHead, type Zombie } from '@zombie/contracts';
import { shownText, type Forge, type Item, type Person } from '@zombie/forges';
import type { RunState } from '@zombie/run';
import { threadAt } from '@zombie/threads';
import type { Mask } from '@zombie/vault';

/** One of a zombie's repos, for the length of one look at it. */
export class WatchedRepo {
  private readonly writers = new Map<string, Promise<boolean>>();

  constructor(
    readonly zombie: Zombie,
    readonly trigger: ForgeTrigger,
    readonly url: string,
    readonly forge: Forge,
    readonly mask: Mask,
  ) {}

  /** A text as its page shows it. It is masked before anything cuts it, after which a secret could not be recognised. */
  shown(body: string): string {
    return this.mask(shownText(this.mask(body)));
  }

  actorOf({ login }: Person): string {
    return `${this.forge.kind}:${login}`;
  }

  placeOf({ number, isPull }: Pick<Item, 'number' | 'isPull'>): PlaceOf<'forge'> {
    return { kind: 'forge', repo: this.url, number, is_pull: isPull };
  }

  headOf(item: Pick<Item, 'number' | 'isPull' | 'title' | 'url'>, base?: string): ThreadHead {
    const place = this.placeOf(item);
    return { ...threadAt(this.zombie.name, place), place, title: item.title, url: item.url, repo: this.url, base };
  }

  /** Whether their words are orders. A bot's are only if it is named. */
  trusts({ login, isBot }: Person): Promise<boolean> {
    if (this.trigger.from.includes(login.toLowerCase())) return Promise.resolve(true);
    if (isBot) return Promise.resolve(false);
    if (!this.writers.has(login)) this.writers.set(login, this.forge.mayWrite(login));
    return this.writers.get(login) ?? Promise.resolve(false);
  }

  /** Whether it is this zombie's run, on this repo. One that brought its own profile is not, whatever that is called. */
  owns({ request: { trigger, profile, source } }: RunState): boolean {
    const { owner, repo } = this.forge.repo;
    const url = upstreamOf(source)?.url.replace(/(\.git)?\/*$/, '') ?? '';
    const isHere = url.toLowerCase().replace(':', '/').endsWith(`/${owner}/${repo}`.toLowerCase());
    return trigger !== undefined && profile.name === this.zombie.name && isHere;
  }
}
