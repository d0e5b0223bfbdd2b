/** Something that the user supplied is wrong. The message names the cause and the fix. */
export class BadInput extends Error {
  override readonly name = 'BadInput';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
