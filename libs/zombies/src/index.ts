export { Echoes } from './echoes';
export { baseFrom, isTemplate, pathsIn } from './event-path';
export { digestOf, runIdFor } from './ids';
export { cancelOf, postCancel, ringInbox } from './inbox';
export { Intake, type Offer, type Taken } from './intake';
export { zombieProviders } from './providers';
export { recordReceipt, type NewReceipt } from './receipts';
export { noSuchZombie, Registry } from './registry';
