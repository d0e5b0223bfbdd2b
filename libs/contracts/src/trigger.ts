import { z } from 'zod';
import { ModelSpec } from './model';
import { RunId } from './names';
import { Profile } from './profile';
import { RepoFlags, Source } from './repo';

/** Everything that a run is bound to. It becomes the run's first event. */
export const RunRequest = z.object({
  run: RunId,
  actor: z.string(),
  profile: Profile,
  source: Source,
  flags: RepoFlags,
  /** Null for a check, which runs set-up and the gates with no agent. */
  agent: z.object({ task: z.string(), model: ModelSpec }).nullable(),
  timeout_ms: z.int().positive().nullable(),
});
export type RunRequest = z.infer<typeof RunRequest>;
