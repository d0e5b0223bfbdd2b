// Restate: a workflow of `ctx.run` steps, over bidirectional HTTP/2.
import { createServer } from 'node:http2';
import * as restate from '@restatedev/restate-sdk';
import { agentLoop } from './agent-loop.js';

// The SDK needs this, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

const agent = restate.workflow({
  name: 'agent',
  handlers: { run: (ctx, task) => agentLoop((name, work) => ctx.run(name, work), task) },
});
const server = createServer(restate.createEndpointHandler({ services: [agent] }));
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
