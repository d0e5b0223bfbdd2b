import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { RunEvent } from '@zombie/run';

// A gate can be silent for longer than clients and proxies wait.
const KEEP_ALIVE_MS = 15_000;

/** Sends the events after `seen` as server-sent events, until they end or the client leaves. */
export async function streamEvents(
  response: ServerResponse,
  seen: number,
  follow: (signal: AbortSignal) => AsyncIterable<RunEvent>,
): Promise<void> {
  const left = new AbortController();
  response.once('close', () => left.abort());
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders();
  const keepAlive = setInterval(() => response.write(':\n\n'), KEEP_ALIVE_MS);
  try {
    for await (const event of follow(left.signal)) {
      if (event.seq <= seen) continue;
      const flushed = response.write(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
      if (!flushed) await once(response, 'drain', { signal: left.signal });
    }
    response.end();
  } catch {
    // The client sees a broken stream, and resumes from its last event.
    response.destroy();
  } finally {
    clearInterval(keepAlive);
  }
}
