import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bursts } from './bursts';

const text = Buffer.from(Array.from({ length: 30_000 }, (_, at) => at).join());

test('however bursts differ and are cut into pieces, each arrives as it left', () => {
  const burst = fc.record({
    length: fc.nat(text.length),
    flips: fc.array(fc.nat(text.length), { maxLength: 3 }),
    size: fc.integer({ min: 1000, max: 70_000 }),
  });
  fc.assert(
    fc.property(fc.array(burst, { maxLength: 5 }), (bursts) => {
      const [sent, received] = [new Bursts(), new Bursts()];
      for (const { length, flips, size } of bursts) {
        const bytes = Buffer.from(text.subarray(0, length));
        for (const at of flips) bytes[at] = 0;
        for (let at = 0; at < length; at += size) {
          const piece = bytes.subarray(at, at + size);
          expect(received.unpack(sent.pack(piece, at === 0)).equals(piece)).toBe(true);
        }
      }
    }),
    { seed: 1 },
  );
});

test('a request that has grown is sent as its head and its new end', () => {
  const sent = new Bursts();
  sent.pack(Buffer.concat([Buffer.from('length 1'), text.subarray(0, -100)]), true);
  expect(sent.pack(Buffer.concat([Buffer.from('length 2'), text]), true).length).toBeLessThan(9000);
});
