import { messageOf, Pass } from '@zombie/contracts';
import { ApiError, request } from './client';
import { session, signInNotice } from './session';

const SESSION = '/v1/console/session';

/** The token or code is sent once, and only the session is kept. */
export async function signIn(secret: string): Promise<void> {
  const response = await request(SESSION, { method: 'POST', secret });
  session.set(Pass.parse(await response.json()));
  signInNotice.set(null);
}

/** The browser forgets the session first, so that a server that hangs leaves nobody signed in. */
export async function signOut(): Promise<void> {
  const secret = session.get()?.secret;
  signInNotice.set(null);
  session.set(null);
  await request(SESSION, { method: 'DELETE', secret }).catch(() => undefined);
}

/** Signs in with the code in the address, if there is one. */
export async function followLink(): Promise<void> {
  const code = /^#code=([\w-]+)/.exec(location.hash)?.[1];
  if (!code) return;
  history.replaceState(null, '', location.pathname + location.search);
  await signIn(code).catch((error: unknown) => {
    const isSpent = error instanceof ApiError && error.status === 401;
    signInNotice.set(isSpent ? 'That link has been used, or is too old.' : messageOf(error));
  });
}
