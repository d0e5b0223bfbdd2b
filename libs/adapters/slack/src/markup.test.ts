import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extrasOf, fromMarkup, mentionsIn } from './markup';

const names = new Map([['U1', 'ana']]);

test.each([
  ['<@U1> and <@U2> and <@U3|cy>', '@ana and @U2 and @cy'],
  ['<#C1|dev> <#C2|> <#C3>', '#dev #C2 #C3'],
  ['<!here> <!channel|channel> <!subteam^S1|@ops> <!subteam^S2>', '@here @channel @ops @S2'],
  ['<!date^1392734382^{date}|Feb 18>', 'Feb 18'],
  ['<https://a.example/?a=1&amp;b=2>', 'https://a.example/?a=1&b=2'],
  ['<https://a.example|the a|b page>', 'the a|b page (https://a.example)'],
  ['<http://setup.py|setup.py> <mailto:a@b.example|a@b.example>', 'setup.py a@b.example'],
  ['`a &lt; b &amp;&amp; c` &amp;lt;', '`a < b && c` &lt;'],
])('%s is read as %s', (markup, plain) => expect(fromMarkup(markup, names)).toBe(plain));

test('whatever a person types comes back as typed, and mentions nobody', () => {
  const typed = fc.string({ unit: fc.constantFrom('<', '>', '&', '@U1', '|', 'lt;', 'amp;', '!here', '$&', ' ') });
  const property = fc.property(typed, (text) => {
    const sent = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    expect([fromMarkup(sent, names), mentionsIn(sent)]).toEqual([text, []]);
  });
  fc.assert(property, { seed: 1 });
});

test("an alert's words are found in its blocks and attachments", () => {
  const message = {
    ts: '1.000000',
    text: 'Firing',
    blocks: [
      { type: 'rich_text', elements: [{ text: 'Fir' }] },
      { type: 'section', text: { type: 'mrkdwn', text: 'Firing' }, fields: [{ type: 'mrkdwn', text: 'db-1' }] },
    ],
    attachments: [{ color: 'red', title: 'Disk', fields: [{ title: 'Free', value: '2%' }] }],
    files: [{ name: 'graph.png' }],
  };
  expect(extrasOf(message)).toBe('db-1\nDisk\nFree\n2%\n[A file that you cannot open: graph.png]');
});
