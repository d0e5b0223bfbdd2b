import { JobResult, jobs, type Job, type JobInput, type JobKind, type JobOutput } from '@zombie/contracts';
import { Fenced } from '@zombie/event-store';
import type { Streams } from '@zombie/messaging';

/** The job may have begun, left no outcome, and is not safe to repeat. */
export class JobInterrupted extends Error {}

/**
 * Has a gate-runner do a job. Asking again under the same id attaches to the one that is running, or gets its result.
 * `position` is where the run's log ends for the holder that asks.
 */
export async function runJob<Kind extends JobKind>(
  streams: Streams,
  job: { run: string; id: string; kind: Kind; input: JobInput<Kind> },
  position: number,
  signal: AbortSignal,
): Promise<JobOutput<Kind>> {
  const key = `${job.run}.${job.id}`;
  using watch = streams.watch('results', key);
  let stored = await streams.last('results', key);
  while (!stored) {
    // On every turn, since the job that is in the queue may be a failed attempt that is about to be acknowledged.
    await streams.addOnce('jobs', key, job satisfies Job);
    await watch.changed(signal);
    stored = await streams.last('results', key);
    // Results go when the run ends, so a holder that was replaced could wait for ever.
    if (!stored && (await streams.after('events', job.run, position))) throw new Fenced('The run has moved on.');
  }
  const result = await stored.read(JobResult);
  if (result.kind === 'done') return jobs[job.kind].output.parse(result.output) as JobOutput<Kind>;
  if (result.kind === 'interrupted') throw new JobInterrupted();
  // So that the next attempt is a new one.
  await streams.purge('results', key);
  throw new Error(result.message);
}
