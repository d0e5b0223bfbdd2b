export { Echoes } from './echoes';
export { baseFrom, isTemplate, pathsIn } from './event-path';
export { digestOf, runIdFor } from './ids';
export { cancelOf, dropCancel, postCancel, ringInbox } from './inbox';
export { Intake, type Offer, type Taken } from './intake';
export { isResumption, resumptionKey, runOf } from './line';
export { zombieProviders } from './providers';
export { recordReceipt, type NewReceipt } from './receipts';
export { noSuchZombie, Registry } from './registry';
