import { PERSON_EMAIL, PERSON_NAME, SIGNER_NAME } from '@zombie/contracts';
import { matching, optional, sameHint, section, yesOrNo } from './fields';

const A_SIGNER = 'the name of a file in "signers" in the data folder, such as night-shift';

export const commit = section(
  {
    name: optional(matching('a name with no "<" or ">"', PERSON_NAME)).describe(
      "The author and committer. The default is the clone's `user.name`, or else Zombie Runtime.",
    ),
    email: optional(matching('an address with no "<" or ">"', PERSON_EMAIL)).describe(
      "Their address. The default is the clone's `user.email`.",
    ),
    sign_off: optional(yesOrNo).meta({ description: 'Whether to add a `Signed-off-by` trailer.', default: false }),
    signer: optional(matching(A_SIGNER, SIGNER_NAME)).describe(
      "Signs with the git settings in this file of `signers`, in the gate-runner's data folder. The default is the clone's key.",
    ),
    sign: optional(yesOrNo).describe(
      "Whether to sign. The default is true with a `signer`, or else the clone's `commit.gpgSign`.",
    ),
  },
  sameHint(['key', 'signing_key', 'signingkey'], `A profile holds no key. Use "signer": ${A_SIGNER}.`),
).describe("Who the run's commits are by.");
