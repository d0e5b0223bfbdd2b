import type { ForgeTrigger } from '@zombie/contracts';
import { renderPost, type Activity, type Item } from '@zombie/forges';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intentOf, withOpening } from './intent';

const trigger = { label: 'mate', mention: 'mate' } as ForgeTrigger;
const [ana, at] = [{ login: 'ana', isBot: false }, new Date('2030-01-01T00:00:00Z')];
const item = { number: 7, isOpen: true, labels: ['Mate'], author: ana, body: '@mate go', createdAt: at } as Item;
const did = (what: object) => ({ id: '1', at, by: ana, ...what }) as Activity;
const said = (body: string, on = item) => intentOf(did({ kind: 'comment', body }), on, trigger);

test.each([
  ['@mate look', 'mention'],
  ['@ben, and @mate too', 'mention'],
  ['Half up.', 'reply'],
  ['/usr/bin/x is missing', 'reply'],
  ['@ben what do you think?', undefined],
  ['/retest', undefined],
  ['  \n', undefined],
  ['/approved by legal', undefined],
])('%j is a %s', (body, kind) => expect(said(body)?.kind).toBe(kind));

test.each([
  ['/approve 2', { status: 'approved', ordinal: 2, reason: '' }],
  [' /Approve #12\r\nFine.', { status: 'approved', ordinal: 12, reason: 'Fine.' }],
  ['/deny 1: not now', { status: 'denied', ordinal: 1, reason: 'not now' }],
  ['/deny not now', { status: 'denied', ordinal: undefined, reason: 'not now' }],
  ['@mate /approve 3', { status: 'approved', ordinal: 3 }],
  ['`/approve 3`', { status: 'approved', ordinal: 3 }],
])('%j decides', (body, decision) => expect(said(body)).toMatchObject(decision));

test('on what is closed, only a mention counts', () => {
  const closed = { ...item, isOpen: false };
  expect([said('More.', closed), said('@mate why?', closed)]).toEqual([undefined, { kind: 'mention' }]);
  expect(intentOf(did({ kind: 'labeled', label: 'mate' }), closed, trigger)).toBeUndefined();
});

test('a label counts in any case, unless it has been taken off again', () => {
  const labelled = did({ kind: 'labeled', label: 'MATE' });
  expect(intentOf(labelled, item, trigger)).toEqual({ kind: 'label' });
  expect(intentOf(labelled, { ...item, labels: [] }, trigger)).toBeUndefined();
});

test('an approval asks for nothing, unless it has remarks or a mention', () => {
  const review = (body: string, remarks: object[] = []) =>
    intentOf(did({ kind: 'review', state: 'approved', body, remarks }), item, trigger)?.kind;
  expect([review('LGTM'), review('', [{ body: 'A typo.' }]), review('@mate one more')]).toEqual([
    undefined,
    'reply',
    'mention',
  ]);
});

test('an issue that is opened with the label and a mention is one order', () => {
  const kinds = (activities: Activity[], since = at) =>
    withOpening(item, activities, since, trigger).map(({ kind }) => kind);
  expect(kinds([])).toEqual(['opened']);
  expect(kinds([did({ kind: 'labeled', label: 'mate' })])).toEqual(['opened']);
  expect(kinds([did({ kind: 'labeled', label: 'mate', at: new Date('2031') })])).toEqual(['opened', 'labeled']);
  expect(kinds([], new Date(at.getTime() + 1))).toEqual([]);
});

test('nothing that a zombie posts means anything to another', async () => {
  const words = fc.array(fc.constantFrom('@mate', '/mate', '/approve 1', '\n', ' ', '```', '<!--', '-->', 'go'));
  const property = fc.asyncProperty(words, fc.constantFrom('prose', 'plain', 'code' as const), async (pieces, kind) => {
    expect(said(await renderPost({ mark: 'a', parts: [{ kind, text: pieces.join('') }] }))).toBeUndefined();
  });
  await fc.assert(property, { seed: 1 });
});
