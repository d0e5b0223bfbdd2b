import fc from 'fast-check';

const TRICKS = [
  ...['@ana', '@acme/team', '#1', 'Fixes acme/shop#2', 'GH-3', 'https://github.com/acme/shop/pull/4', '&#64;ana'],
  ...['![](https://example.com/a.png)', '<img src=x>', '<!--', '-->', '<details>', '</pre>', '[a]: b', '[^1]', '$$'],
  ...['`', '``', '```', '````', '`'.repeat(300), '~~~', '```mermaid', '## Gates', '---', '===', '> [!NOTE]', '|', '\\'],
  ...['\n', '\n\n', '\r', ' ', '    ', '\t', '\0', '\u2028', '\u202e', '\u200b', '\u{e0041}', '\x1b[2J', '\ud800'],
  ...[
    '*',
    '_',
    '- ',
    '1. ',
    '[',
    '](',
    ')',
    '~~',
    'www.',
    '&',
    '#',
    '@',
    '5',
    'x'.repeat(99),
    'Co-authored-by: A',
    '[skip ci]',
  ],
];
export const trickyTexts = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...TRICKS), weight: 5 }, fc.string({ unit: 'binary' })), {
    maxLength: 30,
  })
  .map((parts) => `${parts.join('')}.`);
