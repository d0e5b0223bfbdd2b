import { existsSync, mkdirSync, readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { spaceOn } from '@zombie/contracts';
import { tryLock } from '@zombie/embedded';
import { inHome, type Settings } from './settings';

type Claimed = { root: string; cache: string; release(): Promise<void> };

async function claim(settings: Settings, number: string): Promise<Claimed | undefined> {
  const root = join(inHome(settings, 'checkouts'), number);
  const lock = await tryLock(`${root}.lock`);
  return lock && { root, cache: `${root}-cache`, release: () => lock.release() };
}

/** Each gate-runner on this data folder gets a folder of its own. */
export async function claimCheckouts(settings: Settings): Promise<Claimed> {
  mkdirSync(inHome(settings, 'checkouts'), { recursive: true, mode: 0o700 });
  for (let number = 1; ; number++) {
    const claimed = await claim(settings, String(number));
    if (claimed) return claimed;
  }
}

/** These are written so that a kill leaves nothing half done, and keep to size limits of their own. */
const KEPT = ['packs'];

const leftIn = (root: string): string[] => readdirSync(root).filter((name) => !KEPT.includes(name));

/** No gate-runner trusts the checkouts that a dead one left, and they may be what fills the disk. */
export async function freeCheckouts(settings: Settings): Promise<void> {
  const checkouts = inHome(settings, 'checkouts');
  if (!existsSync(checkouts)) return;
  // The store must be able to start before a gate-runner can trim its caches.
  const { free, reserve } = spaceOn(statfsSync(checkouts));
  const isShort = free.bytes < reserve.bytes || free.files < reserve.files;
  for (const number of readdirSync(checkouts)) {
    if (!/^\d+$/.test(number) || (!isShort && leftIn(join(checkouts, number)).length === 0)) continue;
    const claimed = await claim(settings, number);
    if (!claimed) continue;
    const { removeFolder } = await import('@zombie/checkout');
    const { root, cache } = claimed;
    const folders = [...leftIn(root).map((name) => join(root, name)), ...(isShort ? [cache] : [])];
    await Promise.allSettled(folders.map(removeFolder)).finally(() => claimed.release());
  }
}
