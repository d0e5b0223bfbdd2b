import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import type { Cluster } from '../support/cluster';
import type { Fleet } from './fleet';

const ATTEMPT_MS = 4000;
const PAUSE_MS = 250;

/** A sender as real ones are: with no answer, or a server's error, it sends the same again, to the other ingress. */
export async function connectClient(cluster: Cluster, fleet: Fleet) {
  const publisher = await cluster.connect('publisher');
  let turn = 0;
  onTestFinished(() => publisher.close());

  async function untilAnswered<Answer>(attempt: () => Promise<Answer | undefined>) {
    for (; !publisher.isClosed(); await sleep(PAUSE_MS)) {
      const answer = await attempt().catch(() => undefined);
      if (answer !== undefined) return answer;
    }
    throw new Error('The test is over.');
  }

  return {
    http: (method: string, path: string, body?: object | string, headers: Record<string, string> = {}) =>
      untilAnswered(async () => {
        const response = await fetch(`${fleet.of('ingress')[turn++ % 2]!.url}${path}`, {
          method,
          body: typeof body === 'object' ? JSON.stringify(body) : body,
          headers: {
            authorization: `Bearer ${cluster.envFor('ingress').ZOMBIE_TOKEN}`,
            ...(body && { 'content-type': 'application/json' }),
            ...headers,
          },
          signal: AbortSignal.timeout(ATTEMPT_MS),
        });
        const [{ status }, text] = [response, await response.text()];
        return status >= 500 || status === 429 ? undefined : { status, text, body: JSON.parse(text || '{}') };
      }),

    publish: (zombie: string, payload: object) =>
      untilAnswered(async () => {
        const reply = await publisher.request(`zombie.trigger.${zombie}`, JSON.stringify(payload), {
          timeout: ATTEMPT_MS,
        });
        return reply.json<{ seq?: number }>().seq || undefined;
      }),
  };
}

export type Client = Awaited<ReturnType<typeof connectClient>>;
