import { Inject, Injectable } from '@nestjs/common';
import { defaultModelFor } from '@zombie/agents';
import type { NewRun } from '@zombie/api';
import { OwedBranches } from '@zombie/checkout';
import { BadInput, rpc, upstreamOf, type Arrival, type Profile, type RunRequest } from '@zombie/contracts';
import { siteOf } from '@zombie/forges';
import { postCancel, wakeInboxReader } from '@zombie/inbox';
import { Bus } from '@zombie/messaging';
import { DEFAULT_MODEL, loadModel } from '@zombie/models';
import { acceptSpan } from '@zombie/telemetry';
import { gitLoginFor, Vault, type Credential } from '@zombie/vault';
import { DiskCheck, Records } from '@zombie/views';
import { storeAttachments } from './attachments';
import { requestAfter } from './earlier-run';
import { modelsFor, type Models } from './model-access';
import { arrivalAt } from './repeats';
import { profileOf, runRequestOf } from './run-request';
import { ORDER_SETTINGS, type OrderSettings } from './settings';

const FREE_MS = 30_000;

/** What clients ask to have done. It goes on disk here, and the scheduler and the run's holder act on it. */
@Injectable()
export class Submissions {
  constructor(
    private readonly bus: Bus,
    private readonly vault: Vault,
    private readonly records: Records,
    private readonly disk: DiskCheck,
    private readonly owed: OwedBranches,
    @Inject(ORDER_SETTINGS) private readonly settings: OrderSettings,
  ) {}

  /** Resolves to the run's id once the request is on disk. */
  async submit(input: NewRun, traceparent: string | undefined): Promise<string> {
    const profile = profileOf(input);
    const { credentials, mask } = await this.vault.read();
    const asked = runRequestOf(
      { ...input, spec: input.spec && mask(input.spec) },
      profile,
      input.check ? null : await this.modelsOf(input, profile),
    );
    const request = input.after ? requestAfter(asked, (await this.records.journal(input.after)).state) : asked;
    this.checkCredential(request, credentials);
    if (request.agent && input.attachments?.length)
      request.agent.attachments = await storeAttachments(this.bus, input.attachments);
    if (input.source.kind === 'local' && !(await this.bus.blobs.find(input.source.base.pack.blob))) {
      throw new BadInput('source.base.pack: there is no such blob. Upload it to /v1/blobs first.');
    }
    const { run } = request;
    const key = `${profile.name}.${run}`;
    if (request.agent && request.source.kind === 'local') {
      // A repeat must not bring back a branch that was merged and deleted.
      if (await arrivalAt(this.bus, key)) return run;
      await this.owed.addIfHere(request);
    }
    const span = acceptSpan(this.bus.tracer, { run, zombie: profile.name, source: 'api' }, traceparent);
    const arrival: Arrival = { run, zombie: profile.name, traceparent: span.traceparent, origin: { request } };
    if (await this.bus.streams.addOnce('arrivals', key, arrival)) span.end();
    return run;
  }

  async cancel(run: string, actor: string): Promise<void> {
    if ((await this.disk.report()).problem) {
      // The run's checkout is a cache, and may well be what fills the disk.
      await this.bus.calls.once(rpc.freeCheckout, { run }, { timeoutMs: FREE_MS }).catch(() => undefined);
      await this.disk.requireAnyRoom();
    }
    await postCancel(this.bus.streams, run, actor);
    await wakeInboxReader(this.bus.streams, run);
  }

  /** Throws if `repo.credential` cannot open the pull request. Only the executor knows whether it has a GITHUB_TOKEN. */
  private checkCredential({ agent, profile, source }: RunRequest, credentials: readonly Credential[]): void {
    const { github } = this.settings;
    const site = siteOf(upstreamOf(source)?.url ?? '', profile.delivery?.forge, github);
    if (agent && profile.delivery?.pull_request && site) gitLoginFor(profile, site.apiUrl, credentials, github);
  }

  private async modelsOf(input: NewRun, profile: Profile): Promise<Models> {
    const id =
      input.model ??
      profile.model ??
      defaultModelFor(profile, input.default_model ?? this.settings.defaultModel ?? DEFAULT_MODEL);
    const model = await loadModel(id, this.settings.modelsFile, profile);
    return modelsFor(this.bus, profile, model, this.settings.modelsFile);
  }
}
