import type { CheckedChange } from '@zombie/contracts';
import { treeOf } from '../workspace/state';
import type { Evidence } from './state';

/** What the checks found in the present tree. Undefined until they have run on it. */
export const changeReportOf = (evidence: Evidence): CheckedChange | undefined =>
  evidence.verification.checked.find(({ tree, isOnOldBase }) => tree === treeOf(evidence) && !isOnOldBase);
