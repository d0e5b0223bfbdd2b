import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { createRepo, scratch } from '../support/repo';
import { oneChange } from '../support/scripts';

/** Passes reads on to the server, and holds a request for code or data for ever. */
async function holdingProxy(zr: Installation, onHold: () => void) {
  const proxy = createServer((request, response) => {
    const { url = '' } = request;
    if (/export|backup/.test(url)) response.write('{');
    if (/blobs|export|backup/.test(url)) return onHold();
    void text(request)
      .then((body) => zr.http(url, body ? { method: request.method, body } : {}))
      .then(async (answer) => response.end(await answer.text()));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy, 'listening');
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

test('a command that is ended by a signal leaves no copy of the code', async () => {
  const [zr, repo] = [new Installation(), createRepo()];
  await zr.model(oneChange);
  await zr.serve();
  const { id } = (await zr.run(repo)).record;
  const last = String((await zr.replay(id)).events.length);
  let held = latch();
  const ZOMBIE_API_URL = await holdingProxy(zr, () => held.open());

  const exported = join(scratch(), 'run.jsonl');
  await zr.cli(['replay', id, '--export', exported]);
  // An export is read with no server, so there it is git that is held.
  const bin = scratch({ git: `#!/bin/sh\nexec curl -qs --noproxy '*' ${ZOMBIE_API_URL}/blobs\n` });
  chmodSync(join(bin, 'git'), 0o755);

  const cases: [NodeJS.Signals, string[], 'named' | 'nameless'][] = [
    ['SIGINT', ['run', '--check', '--repo', repo], 'nameless'],
    ['SIGKILL', ['run', 'wait', id], 'nameless'],
    ['SIGHUP', ['run', 'resume', id, '--message', 'More'], 'nameless'],
    ['SIGKILL', ['replay', '--from', exported, '--diff', last], 'named'],
    ['SIGINT', ['replay', id, '--export', 'run.jsonl'], 'named'],
    ['SIGTERM', ['backup', 'backup.tar'], 'named'],
  ];
  for (const [signal, args, kind] of cases) {
    const folder = scratch();
    held = latch();
    const PATH = args.includes('--from') ? `${bin}:${zr.env.PATH}` : zr.env.PATH;
    const env = { PATH, TMPDIR: folder, ZOMBIE_API_URL, ZOMBIE_TOKEN: `zr_${'a'.repeat(43)}` };
    const command = zr.start(args, { env, cwd: folder });
    await Promise.race([
      held.opened,
      command.exited.then((result) => expect.fail(JSON.stringify({ args, ...result }))),
    ]);
    await eventually(() => expect(readdirSync(folder), args.join(' ')).toHaveLength(kind === 'named' ? 1 : 0));
    await command.kill(signal);
    await eventually(() => expect(readdirSync(folder), args.join(' ')).toEqual([]));
  }
});
