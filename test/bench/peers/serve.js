import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** The way in for a peer that has none of its own: post a task, and get the answer when the run has ended. */
export function serve(run) {
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) =>
    response.end(JSON.stringify(await run(await json(request)))),
  ).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
}
