import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { testBus } from './test-support';
import { Tunnels } from './tunnels';

const bus = await testBus();
const { signal } = new AbortController();

test('a tunnel waits for its server, and carries more than a message holds, in order, to a reader that starts late', async () => {
  const opening = bus.tunnels.open('late', signal);
  const accepted = new Promise<Duplex>((accept) => bus.tunnels.serve('late', accept));
  const [near, far, bytes] = [await opening, await accepted, randomBytes(5_000_000)];

  for (let at = 0; at < bytes.length; at += 70_000) near.write(bytes.subarray(at, at + 70_000));
  near.end();
  await once(far, 'readable');

  expect((await buffer(far)).equals(bytes)).toBe(true);
});

test('it closes when the other end dies without a word', async () => {
  const { connection: other } = await bus.apart(1000);
  new Tunnels(other).serve('dying', () => {});
  const near = await bus.tunnels.open('dying', signal);

  await other.close();

  await once(near, 'close');
  expect(near.destroyed).toBe(true);
});
