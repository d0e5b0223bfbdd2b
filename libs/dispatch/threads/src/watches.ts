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
