/**
 * What a person shows and does not say. A block that is never closed runs to the end, and a span can fail only once in
 * a line, so the time is linear. A Markdown parser's is not, and Slack's text is not Markdown.
 */
const SHOWN = new RegExp(
  [
    /(`{3,})[^]*?(?:(?<!`)\1`*|(?![^]))/,
    /^[ \t]*~{3,}[^]*?(?:^[ \t]*~{3,}|(?![^]))/,
    /(?<=\n\n|(?<![^]))(?: {4}|\t)[^]*?(?=\n(?! {4}|\t)|(?![^]))/,
    /``.*?``|`[^`\n]*`/,
    /<!--[^]*?(?:-->|(?![^]))/,
    /^[ \t]*(?:>|&gt;).*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/**
 * Whether the text has `@name`, `@name[bot]` or Slack's `<@name>`, or a line that begins with `/name`, in any case.
 * Code, quotes, addresses and longer names do not count.
 */
export function mentions(text: string, name: string): boolean {
  const literal = name.replace(/\W/g, '\\$&');
  const mention = new RegExp(`(?:(?<![\\w/=+@-])@|^[ \\t]*/)${literal}(?![\\w/@-]|\\.\\w)`, 'im');
  return mention.test(text.replace(/\r\n/g, '\n').replace(SHOWN, '…'));
}
