import { z } from 'zod';
import { unless, type ForgeApi } from './client';
import { Text } from './shapes';

const Run = z.object({ id: z.number(), status: Text, conclusion: Text });
const Runs = z.object({ workflow_runs: z.array(Run).nullable() }).transform((runs) => runs.workflow_runs ?? []);

export const Job = Run.extend({ name: z.string(), html_url: Text });
export type Job = z.infer<typeof Job>;
const Jobs = z.object({ jobs: z.array(Job).nullable() }).transform(({ jobs }) => jobs ?? []);

/** The latest attempts of a commit's jobs. None where the token may not read them, or the forge has no API for them. */
export async function jobsOf(api: ForgeApi, commit: string): Promise<{ jobs: Job[]; isRunning: boolean }> {
  const runs =
    (await api
      .all((page) => api.watch('/actions/runs', Runs, { head_sha: commit, ...page }))
      .catch(unless(403, 404))) ?? [];
  const jobs: Job[] = [];
  for (const { id } of runs.filter(({ conclusion }) => conclusion !== 'success')) {
    const ofRun = api.all((page) => api.watch('/actions/runs/{id}/jobs', Jobs, { id, ...page }));
    jobs.push(...((await ofRun.catch(unless(404))) ?? []));
  }
  return { jobs, isRunning: runs.some(({ status }) => status !== 'completed') };
}
