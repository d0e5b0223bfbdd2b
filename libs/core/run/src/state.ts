import type { RunRequest } from '@zombie/contracts';
import type { Transcript } from '@zombie/transcript';
import type { Calls } from './calls/state';
import type { Conversation } from './conversation/state';
import type { Delivery } from './delivery/state';
import type { Inbox } from './inbox/state';
import type { Lifecycle } from './lifecycle/state';
import type { Models } from './models/state';
import type { Money } from './money/state';
import type { Outside } from './outside/state';
import type { Reviews } from './review/state';
import type { Side } from './side/state';
import type { Update } from './update/state';
import type { Verification } from './verification/state';
import type { WorkspaceState } from './workspace/state';

/** Each has a folder, with its state in `state.ts` and its fold and its rules for a resume and a fork in `slice.ts`. */
export interface Slices {
  lifecycle: Lifecycle;
  workspace: WorkspaceState;
  inbox: Inbox;
  conversation: Conversation;
  calls: Calls;
  side: Side;
  outside: Outside;
  models: Models;
  money: Money;
  verification: Verification;
  reviews: Reviews;
  delivery: Delivery;
  update: Update;
}

export interface RunState extends Slices {
  /** What was asked for, as the last install or resume left it. */
  request: RunRequest;
  transcript: Transcript;
}
