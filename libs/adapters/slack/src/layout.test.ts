import type { PostPart } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refusalOfMessage, shownIn } from '../../../../test/support/slack-blocks';
import { layOut } from './layout';

const APPROVAL = `apr_${'a'.repeat(20)}_1`;
const prose = (text: string) => layOut({ mark: 'm', parts: [{ kind: 'prose', text }] });

test.each([
  ['One.\n\nTwo **b** `c`', 'One.\n\nTwo b c'],
  ['[the docs](https://evil.example/x)', 'the docs (https://evil.example/x)'],
  ['[https://bank.example](https://evil.example)', 'https://bank.example (https://evil.example/)'],
  ['[docs][1]\n\n[1]: https://evil.example', 'docs\n\n1 (https://evil.example/)'],
  ['![pic](https://evil.example/a.png)', 'pic (https://evil.example/a.png)'],
  ['See https://аpple.com', 'See https://xn--pple-43d.com/'],
  ['<!here> <@U0ANA> <!subteam^S1> @channel', '<!here> <@U0ANA> <!subteam^S1> @channel'],
  ['Ask ana@acme.example about List<String>', 'Ask ana@acme.example about List<String>'],
  ['| a | long |\n|-|-|\n| 100 | b |', 'a    long\n100  b'],
  ['- [x] done\n- [ ] not', '☑ done\n☐ not'],
  ['evil\u202egnp.exe', 'evil\\u202egnp.exe'],
  ['', '…'],
])('%j reads as %j', (markdown, shown) => {
  expect(shownIn(prose(markdown).blocks).trimEnd()).toBe(shown);
});

test('a numbered list goes on counting after what is nested in it', () => {
  expect(prose('# Plan\n1. a\n   - *b*\n2. c').blocks[0]).toMatchObject({
    elements: [
      { elements: [{ text: 'Plan', style: { bold: true } }] },
      { style: 'ordered', indent: 0, offset: 0 },
      { style: 'bullet', indent: 1, elements: [{ elements: [{ text: 'b', style: { italic: true } }] }] },
      { style: 'ordered', indent: 0, offset: 1 },
    ],
  });
});

test.each(['[a](javascript:alert(1))', '[a](slack://open)', 'https://bank.example@evil.example'])(
  '%s cannot be clicked',
  (markdown) => expect(JSON.stringify(prose(markdown))).not.toContain('"link"'),
);

test.each(['word ', '語', '- *a*\n', '>'])("a long answer of %j is cut, and the runtime's words stay", (piece) => {
  const parts: PostPart[] = [
    { kind: 'prose', text: piece.repeat(100_000) },
    { kind: 'link', text: 'The change is in', url: 'https://github.com/acme/shop/pull/7' },
  ];
  const { text, blocks } = layOut({ mark: 'm', parts });
  expect(refusalOfMessage(text, blocks)).toBeUndefined();
  expect(shownIn(blocks)).toMatch(/The change is in https:\/\/github.com\/acme\/shop\/pull\/7\s+This is cut/);
});

test.each(['- *a*\n'.repeat(150), '>'.repeat(5000)])('too much formatting is dropped, and no word is', (markdown) => {
  expect(shownIn(prose(markdown).blocks).trimEnd()).toBe(markdown.trimEnd());
});

test('a call that is not shown whole can only be denied', () => {
  const asking = (text: string) => layOut({ mark: 'm', parts: [{ kind: 'code', text }], approval: APPROVAL }).blocks;
  expect(shownIn(asking('語'.repeat(2500)))).toContain('[Approve][Deny]');
  expect(shownIn(asking('x'.repeat(20_000)))).toMatch(/\n\[Deny\]\n$/);
});

test('Slack takes any post, and it mentions nobody and hides no address', () => {
  const signs = [
    '*',
    '_',
    '~~',
    '`',
    '```',
    '\n',
    '\n\n',
    '- ',
    '1. ',
    '> ',
    '# ',
    '  ',
    '|',
    '|-|',
    '[',
    ']',
    '(',
    ')',
  ];
  const words = [
    '](https://a.example)',
    '<!here>',
    '<@U1>',
    '@here',
    '<https://a.example|b>',
    '&lt;',
    '\ud83d',
    '[^1]',
  ];
  const text = fc.string({ unit: fc.constantFrom(...signs, ...words, 'a', '!', ':'), maxLength: 40, size: 'max' });
  const part = fc.record({ kind: fc.constantFrom('prose', 'prose', 'plain', 'code', 'link'), text, url: text });
  const property = fc.property(fc.array(part, { maxLength: 3 }), (parts) => {
    const { text, blocks } = layOut({ mark: 'm', parts, approval: APPROVAL });
    expect(refusalOfMessage(text, blocks)).toBeUndefined();
    expect(text).not.toMatch(/[<>]|@\w/);
    JSON.stringify(blocks, (_, each) => {
      if (each.type === 'link') expect(each).toEqual({ type: 'link', url: expect.stringMatching(/^https?:/) });
      return each;
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
