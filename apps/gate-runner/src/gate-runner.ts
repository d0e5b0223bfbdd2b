import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { Job, jobs, messageOf, plainText, type JobResult } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { cancelOf } from '@zombie/inbox';
import {
  Bus,
  isOutage,
  isOutOfSpace,
  LOG,
  retryDuringOutage,
  tryAgain,
  type Disposition,
  type MessageContext,
} from '@zombie/messaging';
import { CHECKOUT_KEPT_MS } from '@zombie/run';
import { aboutRun, inSpan, type Log } from '@zombie/telemetry';
import { isRepeatable, parseCallIn, readCall, toolNamed } from '@zombie/tools';
import { z } from 'zod';
import { JobRunner } from './jobs/job-runner';
import { prepareAgent } from './jobs/outside/prepare-agent';

/** How long a stopping process lets a shell call go on. After that, its agent is told that the outcome is unknown. */
const GRACE_MS = 30_000;
const LOOK_MS = 250;
const SUPERSEDED_MS = 2000;
/** For a job that comes straight back, since the gate-runner that should have it is full. */
const PASS_AGAIN_MS = 100;

/** Beside those from the queue, which has a bound of its own. */
const DIRECT_AT_ONCE = 8;

type Asker = { reply: (output: unknown) => void; onlyReads: boolean };

const keyOf = ({ run, id }: Job): string => `${run}.${id}`;

const PARKING = ['approval_requested', 'provider_awaited'];
const Held = z.object({ held_by: z.string() });

function perform(jobRunner: JobRunner, { kind, input }: Job, signal: AbortSignal): Promise<unknown> {
  switch (kind) {
    case 'inspect':
      return jobRunner.inspect(jobs.inspect.input.parse(input), signal);
    case 'setup':
      return jobRunner.inSandbox.setup(jobs.setup.input.parse(input), signal);
    case 'tool': {
      const job = jobs.tool.input.parse(input);
      return jobRunner.inSandbox.tool({ ...job, call: parseCallIn('sandbox', job.call) }, signal);
    }
    case 'agent':
      return prepareAgent(jobRunner, jobs.agent.input.parse(input), signal);
    case 'record':
      return jobRunner.inSandbox.record(jobs.record.input.parse(input), signal);
    case 'gate':
      return jobRunner.inSandbox.gate(jobs.gate.input.parse(input), signal);
    case 'guard':
      return jobRunner.guard(jobs.guard.input.parse(input), signal);
    case 'checks':
      return jobRunner.checks(jobs.checks.input.parse(input), signal);
    case 'diff':
      return jobRunner.diffToReview(jobs.diff.input.parse(input), signal);
    case 'rejoin':
      return jobRunner.onBranch.rejoin(jobs.rejoin.input.parse(input), signal);
    case 'update':
      return jobRunner.onBranch.update(jobs.update.input.parse(input), signal);
    case 'resolution':
      return jobRunner.onBranch.resolution(jobs.resolution.input.parse(input), signal);
    case 'commit':
      return jobRunner.onBranch.commit(jobs.commit.input.parse(input), signal);
    case 'push':
      return jobRunner.onBranch.push(jobs.push.input.parse(input), signal);
  }
}

/** Every other job starts from a recorded snapshot and leaves nothing that a second go would trip over. */
function runsOnce({ kind, input }: Job): boolean {
  const raw = kind === 'tool' ? jobs.tool.input.safeParse(input).data?.call : undefined;
  const call = raw && readCall(raw).call;
  return call !== undefined && !isRepeatable(call);
}

/** Takes jobs to the job runner, stores their results, and clears away what ended runs leave. */
@Injectable()
export class GateRunner {
  private lastPassed: string | undefined;
  private readonly running = new Map<AbortController, string>();
  /** By run and job. */
  private readonly underWay = new Map<string, Promise<Disposition>>();
  private readonly queued = new Set<string>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly jobRunner: JobRunner,
    @Inject(LOG) private readonly log: Log,
  ) {}

  /** A job from the queue. One that came directly before now has the message's lease. */
  take(job: Job, delivery: MessageContext): Promise<Disposition> {
    this.queued.add(keyOf(job));
    const work = this.underWay.get(keyOf(job)) ?? this.track(job, this.carryOut(job, delivery));
    return work.finally(() => this.queued.delete(keyOf(job)));
  }

  /** A tool call that came directly. Gives its output, or nothing, and then its executor uses the queue. */
  answer(request: unknown, traceparent: string | undefined): Promise<unknown> {
    const job = Job.parse(request);
    const { workspace, call, held_by = '' } = jobs.tool.input.parse(job.input);
    const { signal: draining } = this.stopping;
    const isFree = !draining.aborted && this.running.size < DIRECT_AT_ONCE && !this.underWay.has(keyOf(job));
    if (job.kind !== 'tool' || !isFree || !this.jobRunner.isAt(workspace, held_by)) return Promise.resolve();
    const onlyReads = toolNamed(parseCallIn('sandbox', call).name).onlyReads === true;
    return new Promise((reply) => {
      void this.track(job, this.carryOut(job, { draining, traceparent }, { reply, onlyReads })).then(() => reply(null));
    });
  }

  /** Hands back the jobs that came directly, as the queue's worker does with its own. */
  async drain(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.underWay.values());
  }

  private track(job: Job, work: Promise<Disposition>): Promise<Disposition> {
    const tracked = work.finally(() => this.underWay.delete(keyOf(job)));
    this.underWay.set(keyOf(job), tracked);
    return tracked;
  }

  private async carryOut(job: Job, { draining, traceparent }: MessageContext, direct?: Asker): Promise<Disposition> {
    const { streams, liveness } = this.bus;
    const key = keyOf(job);
    const repeatable = !runsOnce(job);
    const stop = new AbortController();
    const handBack = (): void => (repeatable ? stop.abort() : void this.allowToFinish(job.run, stop));
    this.running.set(stop, job.run);
    draining.addEventListener('abort', handBack);
    const looking = setInterval(() => void this.stopIfSuperseded(key, stop), SUPERSEDED_MS);
    try {
      if (direct?.onlyReads) {
        const result = await this.traced(job, traceparent, stop.signal);
        if (result.kind !== 'done' || stop.signal.aborted) return 'release';
        direct.reply(result.output);
        // It can simply be made again, so it is stored only for an executor that has gone to the queue.
        if (!this.queued.has(key)) return 'release';
        await streams.addOnce('results', key, result);
        return 'done';
      }
      if (await this.isAnothers(job)) return this.passOn(key);
      // Before the look at its result, since a holder stores that before it stops answering.
      if (!direct && (await liveness.isHeld('job', key))) return 'lost';
      using _ = liveness.hold('job', key);
      const [stored, head] = await Promise.all([streams.last('results', key), this.events.head(job.run)]);
      if (stored || head?.ended !== false) return 'done';
      if (draining.aborted) return 'release';
      const mayRun = repeatable || (await this.begin(key, draining));
      const result: JobResult = mayRun ? await this.traced(job, traceparent, stop.signal) : { kind: 'interrupted' };
      // What an aborted job returns says nothing about the code.
      if (stop.signal.aborted) return draining.aborted ? 'release' : 'done';
      // The executor logs it. The stored result is for one that takes the run over before that.
      if (result.kind === 'done') direct?.reply(result.output);
      await retryDuringOutage(() => streams.addOnce('results', key, result), draining);
      return 'done';
    } catch (error) {
      return tryAgain(this.log, error, { ...aboutRun(job.run, traceparent), job: job.id });
    } finally {
      clearInterval(looking);
      this.running.delete(stop);
      draining.removeEventListener('abort', handBack);
    }
  }

  /** Whether a gate-runner that is alive has the agent's processes and files. */
  private async isAnothers({ run, input }: Job): Promise<boolean> {
    const checkout = Held.safeParse(input).data?.held_by;
    return !!checkout && !this.jobRunner.holds(run, checkout) && this.bus.liveness.isHeld('checkout', checkout);
  }

  private passOn(key: string): Disposition {
    const isAgain = this.lastPassed === key;
    this.lastPassed = key;
    return isAgain ? PASS_AGAIN_MS : 'release';
  }

  /** Whether this is the job's first start. A mark of our own, since NATS can lose its count of deliveries in a crash. */
  private begin(key: string, draining: AbortSignal): Promise<boolean> {
    const { streams } = this.bus;
    const [mark, own] = [`${key}-begun`, randomUUID()];
    // A write whose acknowledgement was lost conflicts with itself.
    const isOwn = async (): Promise<boolean> =>
      (await (await streams.last('results', mark))?.read(z.unknown())) === own;
    return retryDuringOutage(async () => (await streams.addOnce('results', mark, own)) || isOwn(), draining);
  }

  /** Another gate-runner has answered for the job while this one stood still, and the run has gone on without it. */
  private async stopIfSuperseded(key: string, stop: AbortController): Promise<void> {
    if (await this.bus.streams.last('results', key).catch(() => undefined)) stop.abort();
  }

  /** While the process is stopping, the run has no holder to notice a cancel. */
  private async allowToFinish(run: string, stop: AbortController): Promise<void> {
    for (let waited = 0; waited < GRACE_MS && this.running.has(stop); waited += LOOK_MS) {
      if (await cancelOf(this.bus.streams, run).catch(() => undefined)) break;
      await sleep(LOOK_MS, undefined, { ref: false });
    }
    stop.abort();
  }

  async discard(run: string): Promise<void> {
    for (const [stop, owner] of this.running) if (owner === run) stop.abort();
    await this.jobRunner.discard(run);
  }

  /** For the runs whose end this process did not hear of, and those that have long been parked. */
  async sweep(): Promise<void> {
    try {
      for (const run of new Set([...this.running.values(), ...(await this.jobRunner.runs())])) {
        if (await this.isOver(run)) await this.discard(run);
        else if (this.jobRunner.hasProcesses(run) && (await this.isParked(run))) await this.jobRunner.rest(run);
      }
      await this.jobRunner.cache.sweep();
    } catch (error) {
      this.log.warn({ err: error }, 'could not clear old checkouts away');
    }
  }

  private async isOver(run: string): Promise<boolean> {
    const head = await this.events.head(run);
    if (!head || head.ended) return head !== undefined;
    if (Date.now() - head.storedAt.getTime() < CHECKOUT_KEPT_MS) return false;
    return (await this.events.latest(run)).at(-1)?.type === 'approval_requested';
  }

  private async isParked(run: string): Promise<boolean> {
    return PARKING.includes((await this.events.latest(run)).at(-1)?.type ?? '');
  }

  private traced(job: Job, parent: string | undefined, signal: AbortSignal): Promise<JobResult> {
    const attributes = { 'messaging.system': 'nats', 'zombie.run': job.run, 'zombie.job': job.id };
    return inSpan(
      this.bus.tracer,
      { name: `process jobs.${job.kind}`, kind: 'CONSUMER', parent, attributes },
      () => this.resultOf(job, parent, signal),
      ({ kind }) => (signal.aborted ? 'interrupted' : kind === 'done' ? undefined : kind),
    );
  }

  private async resultOf(job: Job, traceparent: string | undefined, signal: AbortSignal): Promise<JobResult> {
    try {
      return { kind: 'done', output: await perform(this.jobRunner, job, signal) };
    } catch (error) {
      // The job comes again, and its run is charged no fault.
      if (isOutage(error) && !isOutOfSpace(error) && !signal.aborted) throw error;
      // An error may quote git or a command. Masking fails only when the job is aborted.
      const hidden = (text: string): Promise<string> =>
        this.jobRunner.secrets.mask(text, signal).then(plainText, () => '');
      const [message, stack] = await Promise.all([hidden(messageOf(error)), hidden((error as Error).stack ?? '')]);
      if (!signal.aborted)
        this.log.error({ ...aboutRun(job.run, traceparent), err: { message, stack }, job: job.id }, 'a job failed');
      // A failed job is tried again, but the command may have run.
      return runsOnce(job) ? { kind: 'interrupted' } : { kind: 'failed', message };
    }
  }
}
