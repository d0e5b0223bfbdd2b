import { BadInput } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseData } from './data';

const parse = (text: string) => parseData(Buffer.from(text));

test('fields read the same however the file was saved', () => {
  const values = fc.string({ unit: 'grapheme', minLength: 1 }).filter((value) => value.trim() === value);
  fc.assert(
    fc.property(fc.dictionary(fc.stringMatching(/^[a-z]\w{0,9}$/), values), (fields) => {
      const text = JSON.stringify(fields, null, 2);
      expect(parse(text)).toEqual(fields);
      expect(parse(`\uFEFF${text}\n`.replaceAll('\n', '\r\n'))).toEqual(fields);
    }),
    { seed: 7 },
  );
});

test('numbers keep their digits, and values lose the line break of their file', () => {
  expect(parse('{"a": 12345678901234567890, "b": 0070, "c": 1.10, "d": true, "e": "x\\r\\n", "f": "y\r"}')).toEqual({
    a: '12345678901234567890',
    b: '0070',
    c: '1.10',
    d: 'true',
    e: 'x',
    f: 'y',
  });
});

test.each([
  ['hush-hush', 'not valid JSON'],
  ['{"a": hush}', 'not valid JSON'],
  ['{“a”: “hush”}', 'curly quotes'],
  ['"hush"', 'JSON object'],
  ['{"a": {"b": "hush"}}', 'field 1 is not text'],
  ['{"a": "x", "hush": ""}', 'field 2 is empty'],
  ['{"hush hush": "a"}', 'name of field 1'],
  ['{"a": "hush", "a": "hush2"}', 'twice'],
  [' \n', 'empty'],
])('%j is refused without being quoted', (text, cause) => {
  expect(() => parse(text)).toThrow(BadInput);
  expect(() => parse(text)).toThrow(cause);
  expect(() => parse(text)).toThrow(/^(?!.*hush)/s);
});
