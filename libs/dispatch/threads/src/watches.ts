import { someOf, type Zombie } from '@zombie/contracts';
import { digestOf } from '@zombie/intake';
import type { Bucket, Bus } from '@zombie/messaging';
import { z } from 'zod';

/** How far a zombie has read one of its repos. It is written only when that changes, so an idle repo costs no write. */
export const Watch = z.object({
  url: z.string(),
  since: z.iso.datetime(),
  /** The zombie's open pull requests. */
  pulls: z.array(z.int()),
  /** Why the last look failed, if it did. */
  problem: z.string().nullable(),
});
export type Watch = z.infer<typeof Watch>;

export const watchKey = (zombie: string, url: string): string =>
  `${zombie}.${digestOf(url.toLowerCase()).slice(0, 24)}`;

export const openWatches = (bus: Bus): Promise<Bucket<Watch>> => bus.bucket('watches', Watch);

/** Why some of the zombie's repos cannot be read. A token that has expired is one line, however many repos it serves. */
export async function watchWarnings(bus: Bus, { name, triggers }: Zombie): Promise<string[]> {
  const urls = triggers.flatMap((trigger) => (trigger.type === 'forge' ? trigger.repos : []));
  if (urls.length === 0) return [];
  const watches = await openWatches(bus);
  const failing = new Map<string, string[]>();
  for (const watch of await Promise.all(urls.map((url) => watches.get(watchKey(name, url))))) {
    if (watch?.problem) failing.set(watch.problem, [...(failing.get(watch.problem) ?? []), watch.url]);
  }
  return [...failing].map(([problem, repos]) => `It cannot read ${someOf(repos, 3)}. ${problem}`);
}
