export { hashOf } from './chain';
export { Commit, commitsAfter, type Head } from './commits';
export { EventStore } from './event-store';
export { Fenced, type Journal } from './journal';
export { eventStoreProvider } from './provider';
export { RequestHashes } from './request-hash';
export { isSigned, rawKeyOf, Signer, type Statement } from './signing';
