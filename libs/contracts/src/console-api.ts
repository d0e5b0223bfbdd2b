import { z } from 'zod';
import { Actor } from './api';

export const CONSOLE_PATH = '/console';
export const SIGN_IN_MINUTES = 10;

/** `actor` is who signs in, where the token has no name of its own. */
export const NewSignIn = z.strictObject({ actor: Actor.default('console') });
export type NewSignIn = z.infer<typeof NewSignIn>;

export const Session = z.object({ name: z.string(), role: z.enum(['admin', 'read']), expires_at: z.iso.datetime() });
export type Session = z.infer<typeof Session>;

/** A sign-in code, or the session that one was exchanged for. */
export const Pass = Session.extend({ secret: z.string() });
export type Pass = z.infer<typeof Pass>;

/** What a server finds when it checks a log of its own. */
export const Verification = z.object({
  problem: z.string().nullable(),
  events: z.int(),
  blobs: z.int(),
  requests: z.int(),
  signed_through: z.int(),
  adopted_through: z.int(),
  key: z.string(),
});
export type Verification = z.infer<typeof Verification>;

export const adoptionNote = (step: number): string =>
  `The ending at step ${step} has another key's signature, or none. This key vouches for the steps up to there only ` +
  'as they stood when the run was resumed.';

/** A browser sends no fragment, so the code reaches no proxy's log. */
export const signInLink = (apiUrl: string, code: string): string => `${apiUrl}${CONSOLE_PATH}/#code=${code}`;
