import { Inject, Injectable } from '@nestjs/common';
import {
  BadInput,
  rpc,
  type InboxMessage,
  type ModelSpec,
  type NewRun,
  type Profile,
  type Signal,
} from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bus, Unanswered } from '@zombie/messaging';
import { DEFAULT_MODEL, loadModel } from '@zombie/models';
import { traceparentFor } from '@zombie/telemetry';
import { profileOf, runRequestOf } from './run-request';
import { SETTINGS, type IngressSettings } from './settings';

const SCHEDULER_WAIT_MS = 20_000;

/** What clients ask to have done. It goes on disk here, and the scheduler and the run's holder act on it. */
@Injectable()
export class Submissions {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Resolves to the run's id once the run can be read. */
  async submit(input: NewRun, traceparent: string | undefined): Promise<string> {
    const profile = profileOf(input);
    const request = runRequestOf(input, profile, input.check ? null : await this.modelFor(input, profile));
    if (input.source.kind === 'local' && !(await this.bus.blobs.find(input.source.base.pack.blob))) {
      throw new BadInput('source.base.pack: there is no such blob. Upload it to /v1/blobs first.');
    }
    const { run } = request;
    const signal: Signal = { kind: 'trigger', request, traceparent: traceparentFor(traceparent) };
    await this.bus.streams.add('signals', run, signal);
    await this.begun(run);
    return run;
  }

  async cancel(run: string, actor: string): Promise<void> {
    await this.bus.streams.addOnce('inbox', run, { kind: 'cancel', actor } satisfies InboxMessage);
    await this.bus.streams.add('signals', run, { kind: 'cancel', run } satisfies Signal);
  }

  private async modelFor(input: NewRun, profile: Profile): Promise<ModelSpec> {
    const id = input.model ?? profile.model ?? input.default_model ?? this.settings.defaultModel ?? DEFAULT_MODEL;
    const model = await loadModel(id, this.settings.modelsFile);
    // With no executor up just now, the run waits for one.
    const access = await this.bus.calls.once(rpc.modelAccess, {}, { timeoutMs: 2000 }).catch(() => undefined);
    if (access?.problem) throw new BadInput(access.problem);
    return model;
  }

  private async begun(run: string): Promise<void> {
    using watch = this.bus.streams.watch('events', run);
    const deadline = AbortSignal.timeout(SCHEDULER_WAIT_MS);
    while (!(await this.events.head(run))) {
      await watch.changed(deadline).catch(() => {
        throw new Unanswered(`No scheduler is running. The request is stored, and becomes ${run} when one starts.`);
      });
    }
  }
}
