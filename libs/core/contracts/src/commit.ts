import { z } from 'zod';

/** Git drops punctuation from a name's ends, and refuses one that is left empty. */
export const PERSON_NAME = /^(?=.*[^\s.,:;"'\\])[^<>\p{Cc}]{1,200}$/u;
export const PERSON_EMAIL = /^[^<>\p{Cc}]{1,254}$/u;
/** A file's name in the gate-runner's folder of signers, so it cannot be a path. */
export const SIGNER_NAME = /^[\w-]{1,64}$/;

/** Who a run's commits are by. It names a key, and never says where that is or which program uses it. */
export const CommitSettings = z.strictObject({
  name: z
    .string()
    .regex(PERSON_NAME, 'expected a name with no "<" or ">"')
    .optional()
    .describe("The author's and committer's name."),
  email: z.string().regex(PERSON_EMAIL, 'expected an address with no "<" or ">"').optional().describe('Their address.'),
  sign_off: z.boolean().optional().describe('Add a `Signed-off-by` trailer.'),
  signer: z
    .string()
    .regex(SIGNER_NAME, 'expected 1 to 64 letters, digits, "-" or "_"')
    .optional()
    .describe("A file in `signers` in the gate-runner's data folder, with git's settings for signing."),
  sign: z.boolean().optional().describe('False leaves commits unsigned. True refuses a run that has no signer.'),
});
export type CommitSettings = z.infer<typeof CommitSettings>;
