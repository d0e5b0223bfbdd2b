import { createHash } from 'node:crypto';
import { z } from 'zod';
import { unless, type ForgeApi } from './client';
import type { Item } from './forge';
import { Recent } from './recent';

// An edit of a description is in neither Gitea's timeline nor the rest of its API. It only moves the updated time.

const History = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/** Since when each description has been the same at every reading. */
const descriptions = new Recent<{ hash: string; since: Date }>(20_000);

export function noteDescription(api: ForgeApi, { number, body, updatedAt }: Item): Date {
  const [key, hash] = [api.keyOf(number), createHash('sha256').update(body).digest('base64')];
  const known = descriptions.get(key);
  const since = known?.hash === hash ? known.since : updatedAt;
  descriptions.set(key, { hash, since });
  return since;
}

/**
 * From the menu "edited" of the page, which takes no token, and so is undefined for a private repo. It names
 * people as they choose, so it does not tell who edited.
 */
async function editTimes(api: ForgeApi, number: number): Promise<number[] | undefined> {
  const values = { ...api.repo, number, comment_id: 0, baseUrl: api.siteUrl };
  const path = '/{owner}/{repo}/issues/{number}/content-history/list';
  const answer = await api.send('GET', path, z.unknown(), values).catch(unless(401, 403, 404));
  const history = History.safeParse(answer?.body).data;
  const times = (history?.results ?? []).map(({ name }) => Date.parse(/.*datetime="([^"]+)"/s.exec(name)?.[1] ?? ''));
  return history && !times.some(Number.isNaN) ? times : undefined;
}

/** Without the history, a later update may be an edit: a comment after it would hide that in the updated time. */
export async function isDescriptionEdited(api: ForgeApi, item: Item, at: Date): Promise<boolean> {
  const sameSince = noteDescription(api, item);
  const times = await editTimes(api, item.number);
  return times ? times.some((time) => time >= at.getTime()) : sameSince > at;
}
