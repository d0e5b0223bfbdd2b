import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Bodies } from './bodies';

function upload(bodies: Bodies, ...sizes: number[]) {
  const stream = new PassThrough();
  const read = bodies.read(stream).then(
    (body) => body.length,
    (error) => `status ${error.getStatus()}`,
  );
  for (const size of sizes) stream.write(Buffer.alloc(size));
  return { stream, read };
}

test('a stalled large upload gives way to a small one, and every ending frees its room', async () => {
  const bodies = new Bodies(100_000);
  const [stalled, cut, small] = [upload(bodies, 70_000), upload(bodies, 20_000), upload(bodies, 20_000)];
  small.stream.end();
  expect([await stalled.read, await small.read]).toEqual(['status 429', 20_000]);
  cut.stream.destroy();
  expect(await cut.read).toBe('status 400');

  const whole = upload(bodies, 99_000);
  whole.stream.end();
  expect(await whole.read).toBe(99_000);
});
