import { Inject, Injectable } from '@nestjs/common';
import { agentProblem, contextProblem, frozenTools } from '@zombie/agents';
import type { ForkRun } from '@zombie/api';
import { OwedBranches } from '@zombie/checkout';
import { BadInput, Conflict, type Arrival, type Profile, type RunRequest } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { digestOf, runIdFor } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { loadModel } from '@zombie/models';
import { Registry } from '@zombie/registry';
import { forkPoint, stateAt } from '@zombie/run';
import { acceptSpan } from '@zombie/telemetry';
import { Vault } from '@zombie/vault';
import { Records } from '@zombie/views';
import { currentLimits } from './current-limits';
import { modelsFor } from './model-access';
import { arrivalAt, checkRepeat } from './repeats';
import { profileOf } from './run-request';
import { ORDER_SETTINGS, type OrderSettings } from './settings';

/** The original's pull request is an effect too, so a fork leaves only a branch of its own. */
function profileFor(original: Profile, { profile: files, budget_dollars }: ForkRun): Profile {
  const profile = files ? profileOf({ profile: files }) : original;
  if (profile.agent && profile.agent.name !== original.agent?.name) {
    throw new BadInput(
      `A fork goes on with its original's conversation, which ${profile.agent.name} cannot read. Start a new run.`,
    );
  }
  return {
    ...profile,
    agent: profile.agent ?? original.agent,
    budget: { ...profile.budget, run_dollars: budget_dollars ?? profile.budget.run_dollars },
    delivery: {
      credential: profile.delivery?.credential ?? original.delivery?.credential,
      commit: profile.delivery?.commit
        ? { ...original.delivery?.commit, ...profile.delivery.commit }
        : original.delivery?.commit,
    },
  };
}

/** Starts a run from a step of another. Its holder copies the past in, and the original is only read. */
@Injectable()
export class Forks {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly records: Records,
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly owed: OwedBranches,
    @Inject(ORDER_SETTINGS) private readonly settings: OrderSettings,
  ) {}

  /** Resolves to the new run's id once it is on disk. */
  async start(from: string, body: ForkRun, traceparent: string | undefined): Promise<string> {
    await this.records.begun(from);
    const events = await this.events.all(from);
    const seq = forkPoint(events, body.at);
    const past = stateAt(events, seq);
    const { agent, trigger, ...original } = past.request;
    if (!agent) throw new Conflict(`${from} is a check, which has no conversation to fork.`);
    const limits = body.profile ? {} : await currentLimits(this.registry, past.request);
    const profile = profileFor({ ...original.profile, ...limits }, body);
    const id = body.model ?? (body.profile && profile.model) ?? agent.model.id;
    // A fork has no --effort, so the original's does not bar another model.
    const choices = body.profile ? profile : { ...profile, mayLackEffort: true };
    const isSame =
      id === agent.model.id &&
      profile.effort === original.profile.effort &&
      profile.fallback_model === original.profile.fallback_model;
    const model = isSame ? agent.model : await loadModel(id, this.settings.modelsFile, choices);
    const problem =
      agentProblem(profile, model) ??
      contextProblem({ profile, source: original.source }, model, body.profile ? [] : frozenTools(past));
    if (problem) throw new BadInput(problem);
    const models = await modelsFor(this.bus, profile, model, this.settings.modelsFile);

    const { mask } = await this.vault.read();
    const run = runIdFor(profile.name, 'api', body.event_id && `fork/${from}/${body.event_id}`);
    const message = body.message ? mask(body.message) : null;
    const request: RunRequest = {
      ...original,
      ...{ run, actor: `fork:${body.actor}`, profile, key_id: body.key_id, attended: body.attended ?? false },
      agent: { task: agent.task, attachments: agent.attachments, ...models },
      trigger: trigger && { ...trigger, not_before: null, thread: undefined },
      fork: { run: from, seq, message, own_profile: body.profile !== undefined },
    };
    const key = `${profile.name}.${run}`;
    const digest = digestOf(body.at, message, body.model, body.budget_dollars, body.profile);
    if (!(await arrivalAt(this.bus, key))) await this.owed.addIfHere(request);
    const span = acceptSpan(this.bus.tracer, { run, zombie: profile.name, source: 'fork' }, traceparent);
    const arrival: Arrival = {
      run,
      zombie: profile.name,
      traceparent: span.traceparent,
      digest,
      origin: { request },
    };
    if (await this.bus.streams.addOnce('arrivals', key, arrival)) span.end();
    else checkRepeat(await arrivalAt(this.bus, key), digest, 'fork');
    return run;
  }
}
