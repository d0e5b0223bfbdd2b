import type { ForgeTrigger } from '@zombie/contracts';
import { renderPost, type Activity, type Item } from '@zombie/forges';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intentOf, withOpening } from './intent';

const trigger = { label: 'mate', mention: 'mate' } as ForgeTrigger;
const [ana, at] = [{ login: 'ana', isBot: false }, new Date('2030-01-01T00:00:00Z')];
const item = { number: 7, isOpen: true, labels: ['Mate'], author: ana, body: '@mate go', createdAt: at } as Item;
const did = (what: object) => ({ id: '1', at, by: ana, ...what }) as Activity;
const said = (body: string) => intentOf(did({ kind: 'comment', body }), item, trigger);

test.each([
  ['@mate look', { kind: 'mention' }],
  ['@ben, and @mate too', { kind: 'mention' }],
  ['Half up.', { kind: 'reply' }],
  ['/usr/bin/x is missing', { kind: 'reply' }],
  ['/health is the route', { kind: 'reply' }],
  ['@types/node needs a bump', { kind: 'reply' }],
  ['@ben what do you think?', { kind: 'reply', to: 'ben' }],
  ['/retest', { kind: 'reply', to: '/retest' }],
  ['  \n', undefined],
])('%j is %j', (body, intent) => expect(said(body)).toEqual(intent));

test.each([
  ['/approve k3f9-2', { status: 'approved', code: 'k3f9-2', reason: '' }],
  [' /Approve K3F9-12 \r\nFine.', { status: 'approved', code: 'k3f9-12', reason: 'Fine.' }],
  ['/deny k3f9-1: not now', { status: 'denied', code: 'k3f9-1', reason: 'not now' }],
  ['/deny not now', { status: 'denied', code: undefined, reason: 'not now' }],
  ['@mate /approve k3f9-3', { status: 'approved', code: 'k3f9-3' }],
])('%j decides', (body, decision) => expect(said(body)).toMatchObject(decision));

test.each([
  '/approve k3f9-1 would drop the table',
  '`/approve k3f9-1` would drop the table',
  '@ben /approve k3f9-1',
  '> /approve k3f9-1',
  '/approved by legal',
])('%j decides nothing', (body) => expect(said(body)?.kind).toBe('reply'));

test('a label on what is closed starts nothing', () => {
  expect(intentOf(did({ kind: 'labeled', label: 'mate' }), { ...item, isOpen: false }, trigger)).toBeUndefined();
});

test('an inline reply can be to someone else, and a whole review cannot', () => {
  const review = (body: string, ...remarks: string[]) =>
    intentOf(
      did({ kind: 'review', state: 'commented', body, remarks: remarks.map((body) => ({ body })) }),
      item,
      trigger,
    );
  expect([review('', '@ben why?'), review('@ben and I think so.', 'A typo.')]).toEqual([
    { kind: 'reply', to: 'ben' },
    { kind: 'reply' },
  ]);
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
  const words = fc.array(fc.constantFrom('@mate', '/mate', '/approve k3f9-1', '\n', ' ', '```', '<!--', '-->', 'go'));
  const property = fc.asyncProperty(words, fc.constantFrom('prose', 'plain', 'code' as const), async (pieces, kind) => {
    expect(said(await renderPost({ mark: 'a', parts: [{ kind, text: pieces.join('') }] }))).toBeUndefined();
  });
  await fc.assert(property, { seed: 1 });
});
