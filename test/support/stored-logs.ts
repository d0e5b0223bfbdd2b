import type { KeyObject } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { claimedKey, describeProblem, storedLog, verifyLog } from '@zombie/audit';
import { ensureProgram, startNats } from '@zombie/embedded';
import { rawKeyOf, Signer } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';

/** For a log with no ending, which any key will do for, and one that names a key of nobody's, which must fail. */
const NOBODY = new Signer(Buffer.alloc(32)).publicKey;

export function holdsEvents(storeDir: string) {
  const blocks = join(storeDir, 'jetstream/ZOMBIE/streams/ZOMBIE_EVENTS/msgs');
  const holdsAny = (name: string) => name.endsWith('.blk') && statSync(join(blocks, name)).size > 0;
  return existsSync(blocks) && readdirSync(blocks).some(holdsAny);
}

/** Opens a store that no server has open. */
export async function withStore<Result>(storeDir: string, use: (bus: Bus) => Promise<Result>) {
  const nats = await startNats({ program: await ensureProgram('nats-server', process.env, () => {}), storeDir });
  try {
    const bus = await Bus.connect(nats.url);
    return await use(bus).finally(() => bus.close());
  } finally {
    await nats.stop();
  }
}

/** One line for each run in the store whose log does not verify. */
export async function problemsIn(bus: Bus, keys: KeyObject[]) {
  const runs = new Set<string>();
  for await (const { key } of bus.streams.scan('events', '*')) runs.add(key);
  const problems = await Promise.all(
    [...runs].map(async (run) => {
      const log = await storedLog(bus, run);
      const { problem } = await verifyLog(log, keys.find((key) => rawKeyOf(key) === claimedKey(log)) ?? NOBODY);
      return problem ? [`${run}: ${describeProblem(problem)}`] : [];
    }),
  );
  return problems.flat();
}
