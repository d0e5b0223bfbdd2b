import { BadInput } from '@zombie/contracts';
import { scalar } from './fields';

export const TOKEN = /^(gh[pousr]_\w{20}|github_pat_|glpat-|xox[abp]-|xapp-|whsec_)/;

export const credentialName = scalar('the name of a credential (letters, digits, "-" and "_")', (typed) => {
  // A webhook's URL is its secret, so it is not quoted back. Gitea's tokens are 40 hex digits.
  if (TOKEN.test(typed) || typed.includes('://') || /^[\da-f]{40}$/.test(typed))
    throw new BadInput(
      'this looks like a token or a URL. Store it with "zombiectl credential add NAME", and write the name here.',
    );
  return /^[\w-]{1,64}$/.test(typed) ? typed : undefined;
});
