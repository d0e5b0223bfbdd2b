import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromValue, toValue, wellFormed } from './json-value';

test('JSON is the same after it has been a protobuf Value', () => {
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.constant('{"__proto__":[0,"",false,null,{}]}')), (text) => {
      expect(JSON.stringify(fromValue(toValue(JSON.parse(text))))).toBe(text);
    }),
    { seed: 1 },
  );
});

test('half a surrogate pair is replaced', () => {
  expect(wellFormed({ '\ud800': 'a\udc00' })).toEqual({ '\ufffd': 'a\ufffd' });
});
