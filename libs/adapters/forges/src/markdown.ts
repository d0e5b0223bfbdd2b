import { oneLine, plainText } from '@zombie/contracts';
import { cutMark, escapeCommitDirectives, excerpt } from '@zombie/run';

// In code, Markdown has no links, images or HTML. The text is also made inert, since a squash merge can turn a
// description into a commit message.

const COLUMNS = 100;
const ROW = new RegExp(`.{1,${COLUMNS}}(?: +|$)|.{${COLUMNS}}`, 'gu');

/** Without the characters that show as nothing. */
export const visible = (text: string): string =>
  plainText(text)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[\u2028\u2029]/g, '\n');

/** GitHub does not wrap code, so the end of a long line would be out of sight. */
const wrapped = (line: string, indent: number): string =>
  (line.match(ROW) ?? []).map((row) => row.trimEnd()).join(`\n${' '.repeat(indent)}`);

/** For the inside of a code block. No longer fence would do: GitHub's parser lets 255 backticks close any. */
export const fenceless = (text: string): string => text.replace(/``(?=`)/g, '``\u200b');

/** At most `maxBytes` of the text, before the spaces that make it inert. A wrapped line goes on after `indent` spaces. */
export function block(text: string, maxBytes: number, indent = 0): string {
  const rows = excerpt(visible(text).trimEnd(), maxBytes, cutMark)
    .split('\n')
    .map((line) => wrapped(line, indent));
  return `\`\`\`text\n${fenceless(escapeCommitDirectives(rows.join('\n')))}\n\`\`\``;
}

export const span = (text: string, length = 100): string =>
  `\`${escapeCommitDirectives(oneLine(visible(text).replaceAll('`', "'"), length)) || ' '}\``;

/** Code shows an HTML comment, or a link's definition that stands in for one. The rest of the page hides it. */
const CODE_OR_COMMENT =
  /(^ {0,3}(```|~~~)[^]*?^ {0,3}\2|(?<!\\)`[^`\n]+`)|<!--[^]*?(?:-->|(?![^]))|^ {0,3}\[[^\]\n]{1,999}\]:[ \t]*(?:#|<>)(?:[ \t].*)?$/gm;

/** What a reader of the page sees. The rest is where a stranger would hide orders. */
export const shownText = (body: string): string =>
  visible(body.replace(/\r\n?/g, '\n')).replace(CODE_OR_COMMENT, '$1').trim();
