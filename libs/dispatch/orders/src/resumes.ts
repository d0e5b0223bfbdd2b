import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { OwedBranches } from '@zombie/checkout';
import {
  BadInput,
  Conflict,
  upstreamOf,
  type AcceptRun,
  type Arrival,
  type Profile,
  type ResumeRun,
  type Resumption,
  type ThreadHead,
  type Zombie,
} from '@zombie/contracts';
import type { Journal } from '@zombie/event-store';
import { digestOf } from '@zombie/intake';
import type { Steer } from '@zombie/log';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import {
  capAbove,
  capsAfterResume,
  deliveredBy,
  needsOnlyDelivery,
  resumeProblem,
  resumesOf,
  type RunState,
} from '@zombie/run';
import { legKey, ownConcurrency } from '@zombie/slots';
import { Vault } from '@zombie/vault';
import { acceptProblem, findingsToAccept } from '@zombie/verify';
import { Records } from '@zombie/views';
import { currentLimits } from './current-limits';
import { checkModels } from './model-access';
import { arrivalAt, checkRepeat } from './repeats';
import { hostOf } from './run-request';

type Said = Pick<Resumption, 'actor' | 'message' | 'accepted'>;

/** A run keeps its agent and its models, which its conversation is bound to. */
function installFor({ agent, model, fallback_model, effort, review }: Profile, zombie: Zombie): Resumption['install'] {
  const profile = { ...zombie.profile, agent, model, fallback_model, effort, review };
  return { zombie_version: zombie.version, profile };
}

/** Puts an ended run back in its zombie's line. The scheduler writes that to the run's log. */
@Injectable()
export class Resumes {
  constructor(
    private readonly bus: Bus,
    private readonly records: Records,
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly owed: OwedBranches,
  ) {}

  /** Resolves once the order is in the run's log. Throws a Conflict if the run is in no state for it. */
  async order(run: string, body: ResumeRun): Promise<void> {
    const journal = await this.records.journal(run);
    const { state } = journal;
    const message = body.message ? (await this.vault.read()).mask(body.message) : null;
    const digest = digestOf(message, body.budget_dollars, body.allow_hosts, ...(body.update ? [body.base_ref] : []));
    if (!body.update && (body.base ?? body.base_ref)) throw new BadInput('base and base_ref need "update": true.');
    if (await this.hasTaken(state, body.event_id, digest, state.lifecycle.leg.number)) return;
    const problem = resumeProblem(state, body);
    if (problem) throw new Conflict(problem);

    for (const field of ['head', 'base'] as const) {
      if (body[field] && !(await this.bus.blobs.find(body[field].pack.blob)))
        throw new BadInput(`${field}.pack: there is no such blob. Upload it to /v1/blobs first.`);
    }
    if (!needsOnlyDelivery(state, body)) await checkModels(this.bus, state.request.agent ?? undefined);
    await this.putInLine(journal, body, digest, { actor: `resume:${body.actor}`, message });
  }

  /** An acceptance is a resume that only delivers. Both take the run's next leg, so of two at once one is refused. */
  async accept(run: string, { findings, tree, message: said, actor, event_id }: AcceptRun): Promise<void> {
    const journal = await this.records.journal(run);
    const { state } = journal;
    const message = said ? (await this.vault.read()).mask(said) : null;
    const digest = digestOf('accept', message, findings.toSorted());
    if (await this.hasTaken(state, event_id, digest, state.lifecycle.leg.number)) return;
    const problem = acceptProblem(state, { findings, tree });
    if (problem) throw new Conflict(problem);
    const accepted = { findings: findingsToAccept(state), message };
    // It needs no model, so it does not wait behind runs that wait for one.
    await this.putInLine(journal, { actor, event_id, attended: true }, digest, { actor, message: null, accepted });
  }

  /**
   * For the messages of a thread, of which `steer` is the last. They get a `run_dollars` of their own, and the zombie as
   * it is installed now. Resolves once the run is back in line, whoever has put it there.
   */
  async forThread(
    { state, position, traceparent }: Journal,
    zombie: Zombie,
    thread: ThreadHead,
    { steer, update, attended }: { steer: Steer | undefined; update: Resumption['update']; attended?: boolean },
  ): Promise<void> {
    const { run, trigger } = state.request;
    const { budget, timeout_ms } = zombie.profile;
    const leg = state.lifecycle.leg.number + 1;
    const resumption: Resumption = {
      number: resumesOf(state) + 1,
      id: steer?.id ?? `update-${leg}`,
      actor: steer?.actor ?? 'runtime',
      message: steer?.text ?? null,
      budget: { ...budget, run_dollars: budget.run_dollars && capAbove(state.money.costNanos, budget.run_dollars) },
      timeout_ms,
      update,
      attended,
      thread: trigger?.thread ? undefined : thread,
      install: trigger?.zombie_version === zombie.version ? undefined : installFor(state.request.profile, zombie),
    };
    const arrival: Arrival = { run, zombie: zombie.name, traceparent, origin: { resumption, leg } };
    await this.bus.streams.addOnce('arrivals', legKey(zombie.name, run, leg), arrival);
    await this.records.moved(run, position);
  }

  private async putInLine(
    { state, position, traceparent }: Journal,
    body: ResumeRun,
    digest: string,
    said: Said,
  ): Promise<void> {
    const { run } = state.request;
    const arrival = { ...(await this.arrivalOf(state, body, said, traceparent)), digest };
    // A branch that is on a remote lives there, and a local copy is its user's to update.
    const addsNothing = said.accepted && !state.delivery.isHeld;
    if (!addsNothing && !(upstreamOf(state.request.source) && deliveredBy(state))) {
      await this.owed.addIfHere(state.request, resumesOf(state) + 1);
    }
    const number = state.lifecycle.leg.number + 1;
    const added = await this.bus.streams.addOnce('arrivals', legKey(arrival.zombie, run, number), arrival);
    if (!added && !(await this.hasTaken(state, body.event_id, digest, number))) {
      throw new Conflict(`Someone else has just resumed ${run}. "zombiectl run wait ${run}" follows it.`);
    }
    await this.records.moved(run, position);
  }

  /** Whether one of the run's legs up to `count` began with a resume of this id. Throws if that was another order. */
  private async hasTaken(
    { request }: RunState,
    id: string | undefined,
    digest: string,
    count: number,
  ): Promise<boolean> {
    for (let number = count; id !== undefined && number > 0; number--) {
      const earlier = await arrivalAt(this.bus, legKey(request.profile.name, request.run, number));
      if (!earlier || !('resumption' in earlier.origin) || earlier.origin.resumption.id !== id) continue;
      checkRepeat(earlier, digest, 'resume');
      return true;
    }
    return false;
  }

  private async arrivalOf(state: RunState, body: ResumeRun, said: Said, traceparent: string): Promise<Arrival> {
    const { run, profile } = state.request;
    const { head, key_id, attended } = body;
    const { budget, timeout_ms } = await currentLimits(this.registry, state.request);
    const resumption = {
      number: resumesOf(state) + 1,
      id: body.event_id ?? randomUUID(),
      ...said,
      budget: capsAfterResume(state, budget, body.budget_dollars),
      timeout_ms,
      allow_hosts: body.allow_hosts?.map(hostOf),
      head,
      update: body.update ? { ref: body.base_ref, base: body.base } : undefined,
      key_id,
      attended,
    };
    const origin = { resumption, leg: state.lifecycle.leg.number + 1, concurrency: ownConcurrency(state.request) };
    return { run, zombie: profile.name, traceparent, origin };
  }
}
