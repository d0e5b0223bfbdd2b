import { BaseMerged, BaseMoved, GitId, MergeCheck, UnchangedBase } from '@zombie/contracts';
import { z } from 'zod';
import { event } from './define';

export const updateEvents = [
  event('base_moved', "At delivery, the base's branch had gone on without the run.", BaseMoved),
  event(
    'base_merged',
    'A newer base was merged into the work. From here on it is the base, with its own plan, rules and set-up.',
    BaseMerged.extend({ name: z.string().describe("The base's branch, as people write it.") }),
  ),
  event('base_unchanged', 'An update found nothing to merge.', z.object({ reason: UnchangedBase })),
  event(
    'merge_checked',
    'What the work in `tree` has made of the merges with the base.',
    MergeCheck.extend({ tree: GitId.describe('The git tree that was examined.') }),
  ),
] as const;
