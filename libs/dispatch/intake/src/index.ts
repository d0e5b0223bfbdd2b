export { OwnPosts } from './own-posts';
export { baseFrom, isTemplate, pathsIn } from './event-path';
export { digestOf, idFor, runIdFor } from './ids';
export { Intake, type IncomingTrigger, type IntakeResult } from './intake';
export { forwardSteers, unreadSteers } from './late-steers';
export { DispatchModule } from './dispatch.module';
export { recordReceipt, type NewReceipt } from './receipts';
