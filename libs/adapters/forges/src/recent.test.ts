import { expect, test } from 'vitest';
import { Recent } from './recent';

test('what was used longest ago makes room', () => {
  const recent = new Recent<string>(6, ({ length }) => length);
  for (const key of ['a', 'b', 'c', 'c']) recent.set(key, 'xx');
  recent.get('a');
  recent.set('d', 'x');
  expect(['a', 'b', 'c', 'd'].map((key) => recent.get(key))).toEqual(['xx', undefined, 'xx', 'x']);
});
