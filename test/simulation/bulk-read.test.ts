import { Bus } from '@zombie/messaging';
import { expect, test } from 'vitest';
import { Simulated } from './installation';
import { NATS_URL, type Mishap } from './network';

/** The positions that a read of five messages gives, and whether it fails, if this befalls the n-th on its way. */
async function readWith(mishap: Mishap, nth: number) {
  using sim = new Simulated(1);
  return await sim.outside(async () => {
    const { streams } = await Bus.connect(NATS_URL);
    for (let count = 0; count < 5; count++) await streams.add('inbox', 'run.message', count);
    let sent = 0;
    sim.network.weather = {
      sent() {},
      delivered: ({ subject }) => (subject === 'zombie.inbox.run.message' && ++sent === nth ? mishap : undefined),
    };
    const read: (number | 'fails')[] = [];
    try {
      for await (const { position } of streams.since('inbox', 'run.*', 0)) read.push(position);
    } catch {
      read.push('fails');
    }
    return read;
  });
}

test.each([1, 3, 4])('a read in bulk keeps its order when message %i is overtaken', async (nth) => {
  expect(await readWith(50, nth)).toEqual([1, 2, 3, 4, 5]);
});

test('a read in bulk that loses a message leaves no gap', async () => {
  expect(await readWith('lose', 3)).toEqual(['fails']);
});
