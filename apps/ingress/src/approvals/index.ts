import type { Feature } from '../feature';
import { Approvals } from './approvals';
import { ApprovalsController } from './approvals.controller';
import { Decisions } from './decisions';

export const approvalsFeature: Feature = { controllers: [ApprovalsController], providers: [Approvals, Decisions] };
