// Controls, direction marks, joiners, tags, variation selectors, fillers, odd spaces, and what has no glyph at all.
const HIDDEN = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])/u;

/** Visible text and single hidden characters by turns, so the hidden ones have the odd places. */
export const splitHidden = (text: string): string[] => text.split(HIDDEN);

export const codePointOf = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** In all the keys and strings of a JSON value. */
export function countHidden(value: unknown): number {
  if (typeof value === 'string') return splitHidden(value).length >> 1;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.entries(value).reduce((sum, [key, each]) => sum + countHidden(key) + countHidden(each), 0);
}
