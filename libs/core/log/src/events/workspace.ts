import { BaseCommit, Plan, RepoRules, SetupResult, Snapshot } from '@zombie/contracts';
import { z } from 'zod';
import { event } from './define';

export const workspaceEvents = [
  event(
    'repo_inspected',
    "The base commit, the merged plan of set-up and gates, and the repo's rules and skills.",
    z.object({
      base: BaseCommit.describe('The commit that the run starts from.'),
      plan: Plan.describe('Flags, profile, `.zombie.yaml` and defaults, merged.'),
      ...RepoRules.shape,
    }),
  ),
  event(
    'setup_started',
    'Set-up is about to run.',
    z.object({ command: z.string().nullable().describe('Null when there is no set-up.') }),
  ),
  event('setup_finished', "Set-up's outcome and output.", SetupResult),
  event(
    'files_recorded',
    "Before verification, every file was looked at, since a process could have changed one after the agent's last call.",
    z.object({ snapshot: Snapshot.optional().describe('The code, if it changed.') }),
  ),
] as const;
