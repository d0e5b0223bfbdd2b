import type { ThreadHead } from '@zombie/contracts';
import type { Activity, Item, Pull } from '@zombie/forges';
import type { Opening } from '@zombie/threads';
import type { OwnPull } from './own-pulls';
import type { WatchedRepo } from './watched-repo';

/** Something that was done on an item. A pull request has `pull`, and one of the zombie's own also `own`. */
export interface Happening {
  done: Activity | Opening;
  item: Item;
  pull?: Pull;
  own?: OwnPull;
}

/** A happening, with the thread that it would belong to. */
export type Step = Happening & { repo: WatchedRepo; head: ThreadHead; identity: string };
