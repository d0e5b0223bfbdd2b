import { upstreamOf, type ForgeTrigger, type PlaceOf, type ThreadHead, type Zombie } from '@zombie/contracts';
import { shownText, type Forge, type Item, type Person } from '@zombie/forges';
import type { RunState } from '@zombie/run';
import { threadAt } from '@zombie/threads';
import type { Mask } from '@zombie/vault';

const MACHINE = /(?:^|[-_.])(?:bot|robot|ci|jenkins|renovate|dependabot|sonarqube)(?:[-_.]|$)/i;

/** One of a zombie's repos, for the length of one look at it. */
export class WatchedRepo {
  private readonly writers = new Map<string, Promise<boolean | undefined>>();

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

  /** The same whether polling or a webhook has led to it. */
  identityOf({ id }: { id: string }): string {
    return `${this.url.toLowerCase()} ${id}`;
  }

  placeOf({ number, isPull }: Pick<Item, 'number' | 'isPull'>): PlaceOf<'forge'> {
    return { kind: 'forge', repo: this.url, number, is_pull: isPull };
  }

  headOf(item: Pick<Item, 'number' | 'isPull' | 'title' | 'url'>, base?: string): ThreadHead {
    const place = this.placeOf(item);
    return { ...threadAt(this.zombie.name, place), place, title: item.title, url: item.url, repo: this.url, base };
  }

  /** A forge knows only its own kind of bot, and not an ordinary account that a program uses. */
  isBot({ login, isBot }: Person): boolean {
    return isBot || MACHINE.test(login) || (this.trigger.ignore?.includes(login.toLowerCase()) ?? false);
  }

  /** Whether their words are orders. A bot's are only if it is named. Undefined if the forge does not tell. */
  trusts(person: Person): Promise<boolean | undefined> {
    const { login } = person;
    if (this.trigger.from.includes(login.toLowerCase())) return Promise.resolve(true);
    if (this.isBot(person)) return Promise.resolve(false);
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
