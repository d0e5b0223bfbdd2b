import { hostname } from 'node:os';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { driverOf } from '@zombie/agents';
import type { Signal, Work } from '@zombie/contracts';
import { nextStep } from '@zombie/decide';
import { EventStore, Fenced, type Journal } from '@zombie/event-store';
import { cancelOf } from '@zombie/inbox';
import { forwardSteers, Intake, OwnPosts } from '@zombie/intake';
import { Bus, LOG, RUN_ENDED, RUN_PARKED, tryAgain, type Disposition } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { evolve, isHandOver, type HandOver, type RunState } from '@zombie/run';
import { park, probedProviders } from '@zombie/slots';
import { aboutRun, type Log } from '@zombie/telemetry';
import { mayUseSandbox } from '@zombie/tools';
import { timeoutOf, withdrawalOf, type StopRequest } from './inbox-reader';
import { McpSessions } from './mcp-sessions';
import { NetworkTools } from './network-tools';
import { Outbox } from './notifications/outbox';
import type { OutsideTurns } from './outside/turns';
import { RunLoop } from './run-loop';
import { RunTrace } from './run-trace';
import { ExecutorSecrets } from './secrets';
import { SETTINGS, type ExecutorSettings } from './settings';

@Injectable()
export class Executor implements OnApplicationBootstrap {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly network: NetworkTools,
    private readonly secrets: ExecutorSecrets,
    private readonly ownPosts: OwnPosts,
    private readonly registry: Registry,
    private readonly intake: Intake,
    private readonly outbox: Outbox,
    @Inject(SETTINGS) readonly settings: ExecutorSettings,
    @Inject(LOG) private readonly log: Log,
  ) {}

  /** This process may have the key that waiting runs lacked. Failing that, the next probe comes in its own time. */
  onApplicationBootstrap(): void {
    const { streams } = this.bus;
    const askForProbes = async (): Promise<void> => {
      for await (const provider of probedProviders(streams))
        await streams.add('signals', provider, { kind: 'probe', provider } satisfies Signal);
    };
    if (this.settings.provider) askForProbes().catch(() => undefined);
  }

  async take(work: Work, draining: AbortSignal): Promise<Disposition> {
    const [journal, cancel] = await Promise.all([
      this.events.load(work.run, this.settings.signer),
      cancelOf(this.bus.streams, work.run),
    ]);
    if (!journal) return 'invalid';
    return this.takeUp(journal, work, cancel, draining).catch((error: unknown) =>
      error instanceof Fenced ? 'lost' : tryAgain(this.log, error, aboutRun(work.run, journal.traceparent)),
    );
  }

  private async takeUp(
    journal: Journal,
    work: Work,
    cancel: StopRequest | undefined,
    draining: AbortSignal,
  ): Promise<Disposition> {
    // Its holder died at the end of a leg, and the run has gone back in line since.
    if ((work.resumes ?? 0) < journal.state.lifecycle.leg.number) {
      if (journal.state.request.trigger?.thread) await this.postEnd(journal, work.resumes ?? 0);
      return this.freeSlot(journal, work.resumes);
    }
    const step = nextStep(journal.state, driverOf(journal.state));
    const { outage, claim } = journal.state.lifecycle;
    const isWoken = outage?.parked && work.wakes === claim.epoch;
    // A holder that died after its last commit left only this to do.
    if (!isWoken && isHandOver(step) && (step.kind !== 'continue' || step.stage > work.stage)) {
      return this.handOver(journal, step);
    }
    if (work.stage < claim.stage) return 'done';
    return this.hold(journal, work, cancel ?? withdrawalOf(journal.state) ?? timeoutOf(journal.state), draining);
  }

  private async hold(
    journal: Journal,
    { run, stage }: Work,
    stop: StopRequest | undefined,
    draining: AbortSignal,
  ): Promise<Disposition> {
    const provider = this.settings.pays(journal.state.request) ? this.settings.provider : undefined;
    const { agent, trigger } = journal.state.request;
    const early = Date.parse(trigger?.not_before ?? '') > Date.now();
    const onlyDelivers = journal.state.delivery.commit ?? journal.state.lifecycle.resumed?.accepted;
    if (!stop && (early || (agent && !provider && !onlyDelivers))) return 'later';
    const { liveness } = this.bus;
    const last = journal.state.lifecycle.claim;
    if (last.epoch > 0 && last.stage === stage && (await liveness.isHeld('run', `${run}.${last.epoch}`))) return 'lost';
    using _ = liveness.hold('run', `${run}.${last.epoch + 1}`);
    using mcp = new McpSessions();
    const worker = `${hostname()}:${process.pid}`;
    const claim = { epoch: last.epoch + 1, stage, worker };
    this.log.info({ ...aboutRun(run, journal.traceparent), stage }, 'run claimed');
    const step = await new RunLoop(
      journal,
      await RunTrace.open(this.bus.tracer, this.events, journal),
      { bus: this.bus, network: this.network, mcp, secrets: this.secrets, ownPosts: this.ownPosts },
      provider,
      draining,
      this.log,
      () => this.outsideTurns(),
    ).drive(claim, stop);
    return step ? this.handOver(journal, step) : 'release';
  }

  private async outsideTurns(): Promise<OutsideTurns> {
    const { OutsideTurns } = await import('./outside/turns');
    return new OutsideTurns(this.bus, this.events, this.secrets, this.settings);
  }

  /** Follow-on work derives from committed events, and is on disk before this work is acknowledged. */
  private async handOver(journal: Journal, step: HandOver): Promise<Disposition> {
    const { state, traceparent } = journal;
    const { request } = state;
    const { ending } = state.lifecycle;
    const { run } = request;
    const { streams, calls } = this.bus;
    const resumes = state.lifecycle.leg.number;
    if (step.kind === 'continue') {
      return this.tell(journal, { kind: 'continuation', run, stage: step.stage, resumes });
    }
    if (step.kind === 'park') {
      if (mayUseSandbox(request)) calls.broadcast(RUN_PARKED, run);
      await Promise.all([park(streams, state), this.outbox.post(state, traceparent)]);
      const why = { approval: state.calls.approval?.id, trouble: state.lifecycle.outage?.trouble };
      this.log.info({ ...aboutRun(run, traceparent), ...why }, 'run parked');
      return why.approval ? this.freeSlot(journal, resumes) : 'done';
    }
    await Promise.all([
      forwardSteers({ streams, registry: this.registry, intake: this.intake }, state),
      this.outbox.post(state, traceparent),
      ...(mayUseSandbox(request) ? [streams.purge('results', `${run}.*`)] : []),
    ]);
    if (mayUseSandbox(request)) calls.broadcast(RUN_ENDED, run);
    this.log.info(
      { ...aboutRun(run, traceparent), status: ending?.status, failure_label: ending?.failure_label },
      'run ended',
    );
    // Last, since a resume waits for the slot, and must not have its jobs cleared away.
    return this.freeSlot(journal, resumes);
  }

  /** A thread is owed the answer of each leg. */
  private async postEnd({ state: { request }, traceparent }: Journal, leg: number): Promise<void> {
    let state: RunState | undefined;
    for await (const event of this.events.read(request.run)) {
      state = evolve(state, event);
      if (state.lifecycle.leg.number > leg) return;
      if (state.lifecycle.leg.number === leg && state.lifecycle.ending) return this.outbox.post(state, traceparent);
    }
  }

  private freeSlot(journal: Journal, resumes: number | undefined): Promise<Disposition> {
    const { run, profile } = journal.state.request;
    return this.tell(journal, { kind: 'ended', run, zombie: profile.name, resumes });
  }

  private async tell({ state, traceparent }: Journal, signal: Signal): Promise<Disposition> {
    const { run } = state.request;
    await this.bus.within({ run, traceparent }).streams.add('signals', run, signal);
    return 'done';
  }
}
