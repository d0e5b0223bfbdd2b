import { Actor, CONSOLE_PATH } from '@zombie/contracts';
import { z } from 'zod';
import type { RouteTable } from './route';

export const SIGN_IN_MINUTES = 10;

/** `actor` is who signs in, where the token has no name of its own. */
export const NewSignIn = z.strictObject({ actor: Actor.default('console') });
export type NewSignIn = z.infer<typeof NewSignIn>;

export const Session = z.object({
  name: z.string().describe('Who is signed in.'),
  role: z.enum(['admin', 'approver', 'read']).describe('What they may do.'),
  expires_at: z.iso.datetime().describe('When it stops working.'),
});
export type Session = z.infer<typeof Session>;

/** A sign-in code, or the session that one was exchanged for. */
export const Pass = Session.extend({
  secret: z.string().describe('The code or the session, to send as a bearer token.'),
});
export type Pass = z.infer<typeof Pass>;

/** A browser sends no fragment, so the code reaches no proxy's log. */
export const signInLink = (apiUrl: string, code: string): string => `${apiUrl}${CONSOLE_PATH}/#code=${code}`;

const SESSION = { path: '/v1/console/session', access: 'read' } as const;

const PAGE = {
  method: 'GET',
  access: 'open',
  unlisted: true,
  summary: "The console's files, which hold no data",
} as const;

export const consoleRoutes = {
  issueSignInCode: {
    method: 'POST',
    path: '/v1/console/codes',
    access: 'read',
    bearers: ['token'],
    summary: "Make a code that signs in once, with this token's role",
    status: 201,
    body: NewSignIn,
    response: Pass,
  },
  signIn: {
    ...SESSION,
    method: 'POST',
    bearers: ['token', 'code'],
    summary: 'Exchange a token or a sign-in code for a session',
    details: 'The session is a bearer token too.',
    status: 201,
    response: Pass,
  },
  signOut: {
    ...SESSION,
    method: 'DELETE',
    bearers: ['session'],
    summary: 'End the session that this is sent with',
    status: 204,
  },
  rootPage: { ...PAGE, path: '/' },
  consoleHome: { ...PAGE, path: CONSOLE_PATH },
  consolePage: { ...PAGE, path: `${CONSOLE_PATH}/*` },
  consoleAsset: { ...PAGE, path: `${CONSOLE_PATH}/assets/:file` },
} as const satisfies RouteTable;
