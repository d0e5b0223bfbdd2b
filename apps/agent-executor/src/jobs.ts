import { JobResult, jobs, type Job, type JobInput, type JobKind, type JobOutput } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';

/** The job was begun, its gate-runner died, and it was not safe to repeat. */
export class JobInterrupted extends Error {}

/** Has a gate-runner do a job. Asking again under the same id attaches to the one that is running, or gets its result. */
export async function runJob<Kind extends JobKind>(
  streams: Streams,
  job: { run: string; id: string; kind: Kind; input: JobInput<Kind> },
  signal: AbortSignal,
): Promise<JobOutput<Kind>> {
  const key = `${job.run}.${job.id}`;
  using watch = streams.watch('results', key);
  let stored = await streams.last('results', key);
  if (!stored) await streams.addOnce('jobs', key, job satisfies Job);
  while (!stored) {
    await watch.changed(signal);
    stored = await streams.last('results', key);
  }
  const result = await stored.read(JobResult);
  if (result.kind === 'done') return jobs[job.kind].output.parse(result.output) as JobOutput<Kind>;
  if (result.kind === 'interrupted') throw new JobInterrupted();
  // So that the next attempt is a new one.
  await streams.purge('results', key);
  throw new Error(result.message);
}
