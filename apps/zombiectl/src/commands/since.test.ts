import { expect, test } from 'vitest';
import { sinceOf } from './since';

const NOW = Date.UTC(2027, 2, 31);

test.each([
  ['1h30m', '2027-03-30T22:30:00.000Z'],
  ['30d', '2027-03-01T00:00:00.000Z'],
  ['2027-01-15', '2027-01-15T00:00:00.000Z'],
  ['2027-01-15T09:00:00+02:00', '2027-01-15T07:00:00.000Z'],
  ['2027-01-15 09:00', new Date(2027, 0, 15, 9).toISOString()],
])('--since %s is %s', (text, instant) => {
  expect(sinceOf(text, NOW)).toBe(instant);
});

test.each(['yesterday', '2027-02-30', '7', ''])('--since %j is refused', (text) => {
  expect(() => sinceOf(text, NOW)).toThrow('give a duration such as 2h or 30d');
});
