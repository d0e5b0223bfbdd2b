import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { withNetwork, type Traffic } from '../network/network';
import { policyFor } from '../registries/access';
import { LONGEST_TIMER_MS, SandboxUnavailable, SESSION, whyStopped } from '../sandbox';
import type { Finished, Sandbox, SandboxConfig } from '../sandbox';
import { Channel, makePipes, share } from './channel';
import { HELPER, WORKER } from './scripts';
import { Session } from './session';

/** `isConnected` is false when no relay runs in it. */
export type Opened = { session: Session; traffic: Traffic; isConnected: boolean };

/**
 * Starts a sandbox whose one command is the helper. So either back end keeps its limits on all that runs there, and
 * ends it all when the runtime dies.
 */
export async function openSession(sandbox: Sandbox, config: SandboxConfig, signal?: AbortSignal): Promise<Opened> {
  // Beside the checkout: as private as that, and swept with it after a crash.
  const folder = await mkdtemp(`${resolve(config.home)}-session-`);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => undefined);
  let helper: Channel;
  try {
    await Promise.all([chmod(folder, 0o755), makePipes(['0.orders', '0.reports'].map((name) => join(folder, name)))]);
    share(join(folder, 'helper'), HELPER);
    share(join(folder, 'worker'), WORKER);
    helper = new Channel(join(folder, '0'));
  } catch (error) {
    await remove();
    throw error;
  }

  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  // The repo's own variables are for its commands. They could only get in the way of the helper and the file tools.
  const bare = { ...config, env: {}, session: folder };
  let traffic: Traffic | undefined;
  const running = withNetwork(sandbox, config, policyFor('agent', sandbox, config), (connected, seen) => {
    traffic = seen;
    return connected.run(bare, {
      script: `exec /bin/sh ${SESSION}/helper 0 "$has_relay"`,
      timeoutMs: LONGEST_TIMER_MS,
      signal: stopping.signal,
      isIdle: () => !session.isBusy,
    });
  });
  const ended = running
    .then(
      ({ result }) => session.release(result.stopped),
      () => session.release(undefined),
    )
    .then(remove);
  const session: Session = new Session(folder, helper, { stop, ended });

  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  const ready = await helper.until('ready');
  signal?.removeEventListener('abort', stop);
  if (ready && traffic) return { session, traffic, isConnected: ready.value !== '' };
  await ended;
  throw new SandboxUnavailable(`The sandbox could not start: ${failureOf((await running).result, config)}`);
}

const failureOf = (done: Finished, config: SandboxConfig): string =>
  done.stopped ? `it ${whyStopped(done, config, 0)}.` : done.stderr.toString().trim();
