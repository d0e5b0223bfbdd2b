import { Inject, Injectable } from '@nestjs/common';
import { BadInput, type ForgeTrigger, type Zombie } from '@zombie/contracts';
import { forgeAt, ForgeError, type Item } from '@zombie/forges';
import { withOpening } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { SETTINGS, type IngressSettings } from '../settings';
import { ItemReader, type Happening } from './item-reader';
import { OwnPulls } from './own-pulls';
import { WatchedRepo } from './watched-repo';

/** A forge may list a change late, so each look begins this long before the last. */
const OVERLAP_MS = 2 * 60_000;
/** Times are in whole seconds, so an item that has just changed may change again unnoticed. */
const SETTLED_MS = 3000;

/** How far a repo has been read. */
export interface Cursor {
  since: Date;
  /** The zombie's open pull requests. */
  pulls: Set<number>;
  /** These spare requests and receipts during the overlap, and may be lost: when each item or activity was of. */
  seen: Map<string, Date>;
}

/** It was deleted or moved to another repo between two requests. */
function unlessGone(error: unknown): undefined {
  if (!(error instanceof ForgeError && [404, 410].includes(error.status ?? 0))) throw error;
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
  ): Promise<{ hasNews: boolean; isUnsure: boolean }> {
    const { credentials, mask } = await this.vault.read();
    const forge = forgeAt(url, { profile: zombie.profile, credentials, github: this.settings.github }, signal);
    if (!forge) throw new BadInput(`${url} is not on GitHub. For GitHub Enterprise, set GITHUB_API_URL on the server.`);
    const repo = new WatchedRepo(zombie, trigger, url, forge, mask);
    const { seen } = cursor;
    const { items, now } = await forge.changedSince(cursor.since);
    const keyOf = ({ number, updatedAt }: Item): string => `${number} ${updatedAt.getTime()}`;
    const changed = items.filter((item) => !seen.has(keyOf(item)));

    const happenings: Happening[] = [];
    for (const item of changed)
      happenings.push(...((await this.happeningsOn(repo, item, cursor).catch(unlessGone)) ?? []));
    // An issue and its pull request are one conversation.
    for (const happening of happenings.sort((a, b) => a.done.at.getTime() - b.done.at.getTime())) {
      if (!seen.has(happening.done.id)) await this.reader.read(repo, happening).catch(unlessGone);
      seen.set(happening.done.id, happening.done.at);
    }
    for (const item of changed)
      if (now.getTime() - item.updatedAt.getTime() > SETTLED_MS) seen.set(keyOf(item), item.updatedAt);
    cursor.since = new Date(Math.max(cursor.since.getTime(), Math.floor((now.getTime() - OVERLAP_MS) / 1000) * 1000));
    for (const [key, at] of seen) if (at < cursor.since) seen.delete(key);

    let isUnsure = false;
    for (const number of cursor.pulls) {
      const standing = (await this.ownPulls.tend(repo, number).catch(unlessGone)) ?? 'gone';
      if (standing === 'gone') cursor.pulls.delete(number);
      isUnsure ||= standing === 'unsure';
    }
    return { hasNews: items.length > 0, isUnsure };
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
