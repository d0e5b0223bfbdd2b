import { setTimeout as sleep } from 'node:timers/promises';
import { driverOf } from '@zombie/agents';
import { messageOf, oneLine, type ModelProvider, type Relay } from '@zombie/contracts';
import { nextStep } from '@zombie/decide';
import { Fenced, RequestHashes, type Journal } from '@zombie/event-store';
import type { EventBody, EventData } from '@zombie/log';
import { isOutage, retryDuringOutage } from '@zombie/messaging';
import { PictureLoader } from '@zombie/pictures';
import {
  isHandOver,
  isParked,
  MAX_FAULTS,
  modelEvent,
  openStage,
  present,
  type HandOver,
  type Step,
} from '@zombie/run';
import { aboutRun, type Log } from '@zombie/telemetry';
import { isLookup } from '@zombie/tools';
import { currentTranscript, TRANSCRIPT_VERSION } from '@zombie/transcript';
import { InboxReader, type StopRequest } from './inbox-reader';
import type { OutsideTurns } from './outside/turns';
import type { Holder } from './outside/writer';
import { perform, type AbortableStep } from './perform';
import type { RunTrace } from './run-trace';
import type { StepContext } from './step-context';

/** Well under the time for which a worker must be silent to lose a run. */
const SURE_MS = 3000;
const PAUSE_MS = 1000;
const QUICK_READ_MS = 100;

const isRead = (step: AbortableStep): boolean =>
  step.kind === 'run_tools' ? step.steps.every(isRead) : step.kind === 'run_tool' && isLookup(step.call);

/** Reads need none. A checkpoint follows from what is committed, whatever the ledger has answered since. */
function needsCommit(step: AbortableStep, uncommitted: readonly EventBody[]): boolean {
  if (step.kind === 'save_checkpoint') return uncommitted.some(({ type }) => type !== 'allowance_returned');
  return step.kind !== 'open_stage' && !isRead(step);
}

const mustFinish = (step: Step): boolean => step.kind === 'run_tool' && step.once;

/** The loop of the one worker that holds a run: take the next step, record what came of it, repeat. */
export class RunLoop {
  private readonly hashes = new RequestHashes();
  private readonly pictures = new PictureLoader((ref) => this.tools.bus.blobs.get(ref));
  private turns: OutsideTurns | undefined;
  private stop: StopRequest | undefined;
  private interrupt = new AbortController();
  /** When the run was last known to be this worker's. */
  private heldAt = 0;

  constructor(
    private readonly journal: Journal,
    private readonly trace: RunTrace,
    private readonly tools: Omit<StepContext, 'state' | 'position' | 'signal'>,
    private readonly provider: ModelProvider | undefined,
    private readonly draining: AbortSignal,
    private readonly log: Log,
    private readonly loadTurns?: () => Promise<OutsideTurns>,
  ) {}

  /** Resolves with all committed: to what comes next, or to undefined if the process is stopping first. */
  async drive(claim: EventData<'run_claimed'>, stop: StopRequest | undefined): Promise<HandOver | undefined> {
    this.add({ type: 'run_claimed', data: claim });
    this.stop = stop;
    await using inbox = new InboxReader(this.tools.bus.streams, this.journal.state, (seen) => {
      if (this.stop) return;
      this.stop = seen;
      this.interrupt.abort();
    });
    const handOver = await this.loop(inbox);
    await this.commit();
    return handOver;
  }

  private async loop(inbox: InboxReader): Promise<HandOver | undefined> {
    const { journal } = this;
    for (;;) {
      // Nothing follows the reason to wait in the log. What is in the inbox stays there until the run wakes.
      if (isParked(journal.state)) return { kind: 'park' };
      if (journal.state.conversation.stage) this.add(...(await inbox.take(journal.state)));
      if (this.stop && !journal.state.lifecycle.stop && !journal.state.lifecycle.ending) {
        this.add({ type: 'stop_requested', data: this.stop });
      }
      const step = nextStep(journal.state, driverOf(journal.state));
      if (isHandOver(step)) return step;
      // A recorded start is seen through, or the next holder could not tell whether the request had left.
      if (this.draining.aborted && !mustFinish(step)) return undefined;
      if (step.kind === 'record') this.add(...step.events);
      else if (step.kind === 'call_model') await this.callModel(step);
      else if (step.kind === 'run_agent') await this.runAgent(step, inbox);
      else await this.perform(step);
    }
  }

  private async perform(step: AbortableStep): Promise<void> {
    const interrupt = this.freshInterrupt();
    if (needsCommit(step, this.journal.uncommitted)) await this.commit();
    const giveUp = (): void => void (mustFinish(step) || interrupt.abort());
    this.draining.addEventListener('abort', giveUp);
    if (this.draining.aborted) giveUp();
    if (interrupt.signal.aborted) return this.draining.removeEventListener('abort', giveUp);
    const outcome = this.begin(step, interrupt.signal).finally(() =>
      this.draining.removeEventListener('abort', giveUp),
    );
    if (isRead(step)) await this.commitIfSlow(outcome, interrupt);
    try {
      this.add(...(await outcome));
    } catch (error) {
      await this.noteFault(error, step, interrupt.signal);
    }
  }

  private begin(
    step: AbortableStep,
    signal: AbortSignal,
    confirm = (): Promise<void> => this.confirm(),
  ): Promise<EventBody[]> {
    const { state, position } = this.journal;
    // A run that waits for money asks five times a second, and its wait is one span.
    const isPoll = step.kind === 'settle' && state.money.allowance.kind === 'awaited';
    const { traceparent } = this.trace;
    const bus = isPoll ? this.tools.bus : this.tools.bus.within({ run: state.request.run, traceparent });
    const network = this.tools.network.guardedBy(confirm);
    return perform({ ...this.tools, bus, network, state, position, signal }, step);
  }

  private async runAgent(step: Step, inbox: InboxReader): Promise<void> {
    const { lifecycle, money } = this.journal.state;
    const stop = (lifecycle.stop ?? money.breach) ? AbortSignal.abort() : this.freshInterrupt().signal;
    const relay: Relay = (...call) => present(this.provider?.relay, 'model provider')(...call);
    const holder: Holder = {
      state: () => this.journal.state,
      add: (...events) => this.add(...events),
      commit: () => this.commit(),
      confirm: () => this.confirm(),
      readInbox: async () => this.add(...(await inbox.take(this.journal.state))),
      perform: (each, signal, confirm) => this.begin(each, signal, confirm),
    };
    try {
      this.turns ??= await present(this.loadTurns, 'outside agent')();
      await this.turns.run(holder, relay, { stop, draining: this.draining });
    } catch (error) {
      await this.noteFault(error, step);
    }
  }

  private async noteFault(error: unknown, step: Step, interrupt?: AbortSignal): Promise<void> {
    if (error instanceof Fenced) throw error;
    if (interrupt?.aborted) return;
    const [{ state }, { traceparent }] = [this.journal, this.trace];
    const { run } = state.request;
    this.log.error({ ...aboutRun(run, traceparent), err: error, step: step.kind }, 'a step failed');
    // An outage is no fault of the run's. After a write it is recorded all the same, which bars a second go.
    const counts = !isOutage(error) || mustFinish(step);
    // A run that has given up must still return its allowance, and its log does not grow while it tries.
    if (counts && state.lifecycle.faults.length < MAX_FAULTS) {
      this.add({ type: 'fault_recorded', data: { message: oneLine(messageOf(error), 2000) } });
    }
    await sleep(PAUSE_MS);
  }

  /** A quick read shares its turn's one commit. A slow one must not leave a reply that was paid for unrecorded. */
  private async commitIfSlow(read: Promise<unknown>, interrupt: AbortController): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const isSlow = await new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, QUICK_READ_MS, true);
      read.then(
        () => resolve(false),
        () => resolve(false),
      );
    });
    clearTimeout(timer);
    if (!isSlow) return;
    await this.commit().catch((error: unknown) => {
      interrupt.abort();
      throw error;
    });
  }

  /** A drain waits for this step, since a reply that is given up is paid for all the same. */
  private async callModel({ maxTokens, worstCaseNanos }: Extract<Step, { kind: 'call_model' }>): Promise<void> {
    const { journal } = this;
    const provider = present(this.provider, 'model provider');
    const { request, hashed } = currentTranscript.rebuild(journal.state.transcript, maxTokens);
    const interrupt = this.freshInterrupt();
    // Before the request is on record, since one that is recorded and gets no answer is charged in full.
    await retryDuringOutage(() => this.pictures.load(request), this.draining);
    const id = journal.state.money.requests + 1;
    this.add({
      type: 'model_requested',
      data: {
        request: id,
        max_tokens: maxTokens,
        input_bound: openStage(journal.state).inputBound,
        worst_case_nanos: worstCaseNanos,
        request_hash: this.hashes.of(hashed),
        renderer: TRANSCRIPT_VERSION,
      },
    });
    await this.commit();
    await this.confirm();
    const outcome = await provider.send(this.pictures.fill(request), interrupt.signal);
    this.add(modelEvent(journal.state, id, outcome));
  }

  /** One serves step after step until it fires, since a signal is dear to make. */
  private freshInterrupt(): AbortController {
    if (this.interrupt.signal.aborted) this.interrupt = new AbortController();
    return this.interrupt;
  }

  private add(...events: readonly EventBody[]): void {
    this.journal.add(...events);
    this.trace.add(events);
  }

  /** Outlasts an outage of NATS or a full disk, since the events may hold a reply that has been paid for. */
  private async commit(): Promise<void> {
    const [asked, writes] = [Date.now(), this.journal.uncommitted.length > 0];
    await retryDuringOutage(() => this.journal.commit(), this.draining);
    if (writes) this.heldAt = asked;
    this.trace.committed();
  }

  /** The last thing before a request leaves. It costs nothing unless this process has stood still. */
  private async confirm(): Promise<void> {
    while (Date.now() - this.heldAt > SURE_MS) {
      const { state, position } = this.journal;
      const next = await retryDuringOutage(() => {
        this.heldAt = Date.now();
        return this.tools.bus.streams.after('events', state.request.run, position);
      }, this.draining);
      if (next) throw new Fenced('Another worker has taken the run over.');
    }
  }
}
