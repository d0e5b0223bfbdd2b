import { Pass } from '@zombie/api';
import { createStore, keptStore, useStore } from './store';

/** No cookie: a browser would send that to every port of this host, and with requests that other pages start. */
export const session = keptStore<Pass | null>('session', Pass.nullable(), null);

/** Why the sign-in page is shown, if not by choice. */
export const signInNotice = createStore<string | null>(null);

/** The server decides. This only keeps buttons that would be refused off the page. */
export const useMayAct = (): boolean => useStore(session)?.role === 'admin';
export const useMayDecide = (): boolean => ['admin', 'approver'].includes(useStore(session)?.role ?? '');
