import { Inject, Injectable } from '@nestjs/common';
import { BadInput, type ForgeTrigger, type Zombie } from '@zombie/contracts';
import { forgeAt, ForgeError, isRateLimit, type Item } from '@zombie/forges';
import { withOpening } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { SETTINGS, type IngressSettings } from '../settings';
import { ItemReader } from './item-reader';
import { OwnPulls } from './own-pulls';
import type { Happening } from './step';
import { WatchedRepo } from './watched-repo';

/** A forge may list a change late, so each look begins this long before the last. */
const OVERLAP_MS = 2 * 60_000;
/** Times are in whole seconds, so an item that has just changed may change again unnoticed. */
const SETTLED_MS = 3000;
const BATCH = 25;

/** How far a repo has been read. */
export interface Cursor {
  since: Date;
  /** The zombie's open pull requests. */
  pulls: Set<number>;
  /** These spare requests and receipts during the overlap, and may be lost: when each item or activity was of. */
  seen: Map<string, Date>;
}

const keyOf = ({ number, updatedAt }: Item): string => `${number} ${updatedAt.getTime()}`;

/** The items that the forge has failed on during one look. They wait for the next, and hold up no other. */
class Trouble {
  readonly items = new Set<number>();
  problem: string | null = null;

  /** Undefined if the item is in trouble, or has been deleted or moved. */
  async around<Result>(number: number, work: () => Promise<Result>): Promise<Result | undefined> {
    if (this.items.has(number)) return undefined;
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ForgeError) || isRateLimit(error)) throw error;
      if ([404, 410].includes(error.status ?? 0)) return undefined;
      this.items.add(number);
      this.problem ??= `#${number}: ${error.message}`;
      return undefined;
    }
  }
}

/** One look at a repo. It calls no model, and costs an idle repo one conditional request. */
@Injectable()
export class Poller {
  constructor(
    private readonly reader: ItemReader,
    private readonly ownPulls: OwnPulls,
    private readonly vault: Vault,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Moves the cursor on. Resolves to whether anything had changed, and whether another look is soon worthwhile. */
  async look(
    zombie: Zombie,
    trigger: ForgeTrigger,
    url: string,
    cursor: Cursor,
    signal: AbortSignal,
  ): Promise<{ hasNews: boolean; isUnsure: boolean; problem: string | null }> {
    const { credentials, mask } = await this.vault.read();
    const forge = forgeAt(url, { profile: zombie.profile, credentials, github: this.settings.github }, signal);
    if (!forge) throw new BadInput(`${url} is not on GitHub. For GitHub Enterprise, set GITHUB_API_URL on the server.`);
    const repo = new WatchedRepo(zombie, trigger, url, forge, mask);
    const { items, now } = await forge.changedSince(cursor.since);
    const changed = items.filter((item) => !cursor.seen.has(keyOf(item)));
    const trouble = new Trouble();
    // What has been read stays read, should a long backlog meet the rate limit.
    for (let at = 0; at < changed.length; at += BATCH)
      await this.read(repo, changed.slice(at, at + BATCH), now, cursor, trouble);
    if (trouble.items.size === 0) {
      const since = Math.floor((now.getTime() - OVERLAP_MS) / 1000) * 1000;
      cursor.since = new Date(Math.max(cursor.since.getTime(), since));
      for (const [key, at] of cursor.seen) if (at < cursor.since) cursor.seen.delete(key);
    }

    let isUnsure = false;
    for (const number of cursor.pulls) {
      const standing = await trouble.around(number, () => this.ownPulls.tend(repo, number));
      if (standing === 'gone' || (!standing && !trouble.items.has(number))) cursor.pulls.delete(number);
      isUnsure ||= standing === 'unsure';
    }
    return { hasNews: items.length > 0, isUnsure, problem: trouble.problem };
  }

  private async read(repo: WatchedRepo, items: Item[], now: Date, cursor: Cursor, trouble: Trouble): Promise<void> {
    const { seen } = cursor;
    const happenings: Happening[] = [];
    for (const item of items)
      happenings.push(...((await trouble.around(item.number, () => this.happeningsOn(repo, item, cursor))) ?? []));
    // An issue and its pull request are one conversation.
    for (const happening of happenings.sort((a, b) => a.done.at.getTime() - b.done.at.getTime())) {
      const { done, item } = happening;
      if (seen.has(done.id)) continue;
      await trouble.around(item.number, async () => {
        await this.reader.read(repo, happening);
        seen.set(done.id, done.at);
      });
    }
    for (const item of items) {
      const isSettled = now.getTime() - item.updatedAt.getTime() > SETTLED_MS;
      if (isSettled && !trouble.items.has(item.number)) seen.set(keyOf(item), item.updatedAt);
    }
  }

  private async happeningsOn(repo: WatchedRepo, listed: Item, { since, pulls }: Cursor): Promise<Happening[]> {
    const pull = listed.isPull ? await repo.forge.pull(listed.number) : undefined;
    const own = pull && (await this.ownPulls.ownerOf(repo, pull));
    if (own && pull.state === 'open') pulls.add(listed.number);
    const activities = await repo.forge.activity(listed, since);
    // The list may be older than the last of these, and lack its label or the text that its author saw.
    const item = activities.length > 0 ? await repo.forge.item(listed.number) : listed;
    return (own ? activities : withOpening(item, activities, since, repo.trigger)).map((done) => ({
      done,
      item,
      pull,
      own,
    }));
  }
}
