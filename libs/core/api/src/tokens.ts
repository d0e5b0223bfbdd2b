import { NameQuery, NextCursor, ZombieName } from '@zombie/contracts';
import { z } from 'zod';
import type { RouteTable } from './route';

export const TokenRole = z.enum(['admin', 'approver', 'read', 'trigger']);

const TokenName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.@-]{0,63}$/, 'use 1 to 64 letters, digits or "._@-", starting with a letter or digit')
  .refine((name) => !name.startsWith('tok_'), 'only ids start with "tok_"');

export const NewToken = z
  .strictObject({
    name: TokenName.describe('It is the actor of what the token starts.'),
    role: TokenRole.describe('What it may do.'),
    zombie: ZombieName.optional().describe('The one zombie that a `trigger` token may wake.'),
    request_id: z
      .string({ error: 'give a random text, and the same one if you send the request again' })
      .min(1)
      .max(200)
      .describe('Sending it again replaces the token that it made before, which you may never have seen.'),
  })
  .refine(({ role, zombie }) => role !== 'trigger' || zombie, 'A trigger token needs the zombie that it may wake.')
  .refine(({ role, zombie }) => role === 'trigger' || !zombie, 'Only a trigger token can be tied to one zombie.');
export type NewToken = z.infer<typeof NewToken>;

export const TokenInfo = z.object({
  id: z.string().describe('Its id.'),
  name: z.string().describe('The actor of what it starts.'),
  role: TokenRole.describe('What it may do.'),
  zombie: z.string().nullable().describe('The one zombie that a `trigger` token may wake.'),
  created_at: z.iso.datetime().describe('When it was issued.'),
});
export type TokenInfo = z.infer<typeof TokenInfo>;

export const IssuedToken = TokenInfo.extend({
  token: z.string().describe('The secret, which is shown only this once.'),
});
export type IssuedToken = z.infer<typeof IssuedToken>;

export const TokenPage = z.object({ items: z.array(TokenInfo), next_cursor: NextCursor });
export type TokenPage = z.infer<typeof TokenPage>;

export const tokenRoutes = {
  issueToken: {
    method: 'POST',
    path: '/v1/tokens',
    access: 'admin',
    // A session must not make what would outlive it.
    bearers: ['token'],
    summary: 'Issue a token, which is shown only this once',
    details: 'Only its hash is stored.',
    status: 201,
    body: NewToken,
    response: IssuedToken,
  },
  listTokens: {
    method: 'GET',
    path: '/v1/tokens',
    access: 'admin',
    summary: 'List tokens by name',
    query: NameQuery,
    response: TokenPage,
  },
  revokeToken: {
    method: 'DELETE',
    path: '/v1/tokens/:token',
    access: 'admin',
    summary: 'Revoke a token, by its id or name',
    details: 'The next request is refused, and an open HTTP stream is cut within a second.',
    response: TokenInfo,
  },
} as const satisfies RouteTable;
