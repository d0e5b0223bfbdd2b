import { BadInput, rpc } from '@zombie/contracts';
import type { Bus } from '@zombie/messaging';

/** Throws if the executor has no key. With no executor up just now, the run waits for one. */
export async function checkModelAccess(bus: Bus): Promise<void> {
  const access = await bus.calls.once(rpc.modelAccess, {}, { timeoutMs: 2000 }).catch(() => undefined);
  if (access?.problem) throw new BadInput(access.problem);
}
