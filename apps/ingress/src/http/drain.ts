import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { onRequestAsyncHookHandler } from 'fastify';

const GRACE_MS = 10_000;

/** Lets the requests that change something finish before the server closes. Readers can simply ask again elsewhere. */
export class Drain {
  private readonly writing = new Set<ServerResponse>();
  private isStopping = false;

  readonly hook: onRequestAsyncHookHandler = async ({ method }, reply) => {
    // Nothing of ours is in the body, so that zombiectl tries again.
    if (this.isStopping)
      return reply
        .status(503)
        .header('retry-after', '1')
        .header('connection', 'close')
        .send('The server is stopping.\n');
    if (method === 'GET' || reply.raw.destroyed) return;
    this.writing.add(reply.raw);
    reply.raw.once('close', () => this.writing.delete(reply.raw));
  };

  async finish(): Promise<void> {
    this.isStopping = true;
    const answered = Promise.allSettled([...this.writing].map((response) => once(response, 'close')));
    await Promise.race([answered, sleep(GRACE_MS, undefined, { ref: false })]);
  }
}
