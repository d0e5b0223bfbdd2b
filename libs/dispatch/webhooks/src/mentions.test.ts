import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mentions } from './mentions';

test.each([
  '@helper',
  'Please look, @Helper.',
  '(@helper[bot]): why?',
  '**@helper** go',
  '请@helper看看',
  '<@HELPER> hi',
  '<@helper|Helper> hi',
  'Thanks.\r\n/helper fix it',
  '> @helper said\n\n@helper again',
  '```\ncode\n```\n@helper',
  'see ```a\nb``` @helper',
  '~~~\ncode\n~~~\n/helper',
  'a stray ` and @helper',
  '`a` @helper `b`',
  '    code\n@helper',
  '- one\n    - @helper',
])('%j mentions it', (text) => expect(mentions(text, 'helper')).toBe(true));

test.each([
  'helper',
  '@helpers',
  '@helper-two',
  '@helper.two',
  '@helper/team',
  'ana@helper',
  'josé@helper.com',
  'https://example.com/@helper',
  'see /helper',
  '/helper/file.ts',
  '`x` /helper',
  '`@helper`',
  '`` ` @helper ``',
  '```js\n@helper\n```',
  '````\n```\n@helper\n```\n````',
  '```\n/helper',
  '~~~\n@helper\n~~~',
  'Log:\r\n\r\n    one\r\n    @helper',
  '> @helper do it',
  '&gt; <@helper> do it',
  '<!-- ask\n@helper -->',
])('%j does not', (text) => expect(mentions(text, 'helper')).toBe(false));

test('a dot in a name is a dot', () => {
  expect([mentions('@a.b', 'a.b'), mentions('@axb', 'a.b')]).toEqual([true, false]);
});

test('nothing that follows takes a mention back, and nothing that is quoted makes one', () => {
  const piece = fc.constantFrom('`', '```', '~~~', '\n', ' ', '>', '@helper', '/helper', 'a', '<!--', '-->');
  const property = fc.property(fc.array(piece), (pieces) => {
    const text = pieces.join('');
    expect(mentions(`@helper\n${text}`, 'helper')).toBe(true);
    expect(mentions(text.replace(/^/gm, '> '), 'helper')).toBe(false);
  });
  fc.assert(property, { seed: 1 });
});
