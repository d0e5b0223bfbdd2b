import fc from 'fast-check';
import { expect, test } from 'vitest';
import { excerptOf, readMessage } from './message';

const read = (body: string, headers: Record<string, string> = {}) =>
  readMessage(new Map(Object.entries(headers)), Buffer.from(body));

function taken(body: string, headers?: Record<string, string>) {
  const reading = read(body, headers);
  if ('problem' in reading) throw new Error(reading.problem);
  return reading;
}

const word = fc.string({ unit: 'grapheme', minLength: 1 });

test('both modes of a CloudEvent give the same trigger', () => {
  fc.assert(
    fc.property(word, word, word, fc.json(), (id, source, type, data) => {
      const attributes = { specversion: '1.0', id, source, type };
      const headers = Object.entries(attributes).map(([name, value]) => [`ce-${name}`, encodeURIComponent(value)]);
      const binary = taken(data, Object.fromEntries(headers));
      const structured = `${JSON.stringify(attributes).slice(0, -1)},"data":${data}}`;
      expect(binary).toEqual(taken(structured, { 'content-type': 'application/cloudevents+json; charset=utf-8' }));
      expect(binary).toEqual(taken(structured));
    }),
    { seed: 1 },
  );
});

test('any bytes under any headers give JSON or a reason', () => {
  const name = fc.constantFrom('content-type', 'ce-id', 'ce-source', 'ce-data', 'ce-datacontenttype', 'nats-msg-id');
  const value = fc.oneof(word, fc.constantFrom('%', 'application/json', 'application/cloudevents', 'text/plain'));
  const body = fc.oneof(
    fc.uint8Array(),
    fc.oneof(fc.json(), fc.string()).map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(name, value)), body, (headers, data) => {
      const reading = readMessage(new Map(headers), data);
      if ('problem' in reading) expect(reading.problem).not.toBe('');
      else expect(() => JSON.parse(reading.payload!)).not.toThrow();
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('only the same id is the same trigger', () => {
  const identities = [
    taken('{"event_id":"7"}'),
    taken('{"event_id":9007199254740992}'),
    taken('{"event_id":9007199254740993}'),
    taken('', { 'ce-id': '7', 'ce-source': 'a' }),
    taken('', { 'ce-id': '7', 'ce-source': 'b' }),
  ].map(({ identity }) => identity);
  expect(new Set([...identities, undefined]).size).toBe(6);
  expect(taken('\ufeff{"event_id":7}').identity).toBe(identities[0]);
  expect(taken('{"event_id":"8"}', { 'nats-msg-id': '7' }).identity).toBe(identities[0]);
  for (const id of ['""', 'null', '{}']) expect(taken(`{"event_id":${id}}`).identity).toBeUndefined();
});

test("a binary event's data is what its type says", () => {
  const event = (type: string) => ({ 'ce-id': '1', 'ce-source': 's', 'ce-datacontenttype': type });
  expect(JSON.parse(taken('42', event('text/plain')).payload!).data).toBe('42');
  expect(JSON.parse(taken('42', event('application%2Fld+json')).payload!).data).toBe(42);
  expect(read('{', event('application/json'))).toEqual({ problem: expect.stringContaining('not the JSON') });
  expect(read('[]', { 'content-type': 'application/cloudevents-batch+json' })).toHaveProperty('problem');
});

test('an excerpt holds no part of a secret, wherever it is cut', () => {
  const mask = (text: string) => text.replaceAll('QQQQQQQQ', '#');
  for (let before = 185; before < 205; before++) {
    for (const encoding of ['utf8', 'utf16le'] as const) {
      expect(excerptOf(Buffer.from(`${'x'.repeat(before)}QQQQQQQQ and more`, encoding), mask)).toMatch(/^x[^Q]+$/);
    }
  }
});
