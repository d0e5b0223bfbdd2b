import { limits } from '@zombie/contracts';

/** Why a text is too deeply nested to be parsed as JSON, if it is. One pass, with no recursion. */
export function nestingProblem(text: string): string | undefined {
  // Brackets in other text, such as a log's colour codes, nest nothing.
  if (!/^\s*[[{]/.test(text)) return undefined;
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted) at += char === '\\' ? 1 : 0;
    else if (char === '}' || char === ']') depth--;
    else if ((char === '{' || char === '[') && ++depth > limits.payloadDepth) {
      return `The payload is nested more than ${limits.payloadDepth} levels deep. Flatten it.`;
    }
  }
  return undefined;
}
