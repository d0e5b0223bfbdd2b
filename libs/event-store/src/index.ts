export { Commit, type Head } from './commits';
export { EventStore } from './event-store';
export { Fenced, type Journal } from './journal';
export { eventStoreProvider } from './provider';
