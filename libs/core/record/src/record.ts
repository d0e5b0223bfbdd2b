import { toDollars } from '@zombie/budget';
import { limits, upstreamOf, type Execution, type Payload, type RunRecord } from '@zombie/contracts';
import {
  agentsConversation,
  baselinesOf,
  baseRefOf,
  evidenceInQuestion,
  deliveredBy,
  excerpt,
  exhaustedGate,
  explanationOf,
  flakesOf,
  guardFailure,
  guardOf,
  isParked,
  leftOutBy,
  repairsOf,
  resumesOf,
  titleOf,
  unrecordedIn,
  type GateLoop,
  type GateOutput,
  type RunState,
} from '@zombie/run';
import { evidenceOf } from './evidence';

/** The loop that the record reports as `gate_failure`. */
function failedLoop(state: RunState): GateLoop | undefined {
  switch (state.lifecycle.ending?.failure_label) {
    case 'gate_exhausted':
      return exhaustedGate(state);
    case 'gate_failed':
      return state.verification.loops.find((loop) => loop.outcome === 'FAIL');
    default:
      return undefined;
  }
}

const failedSetup = ({ lifecycle, workspace }: RunState): Execution | undefined =>
  (lifecycle.ending?.failure_label === 'setup_failed' && workspace.setup?.execution) || undefined;

/** The guard pass's failure, once the agent has had its say. */
function loopInReview(state: RunState): GateLoop | undefined {
  const evidence = evidenceInQuestion(state);
  const isOver = evidence.conversation.stage === null && !exhaustedGate(evidence);
  return evidence.verification.raised && isOver ? guardFailure(evidence) : undefined;
}

/** The executions whose output the record holds. */
export const reportedExecutions = (state: RunState): { failure?: Execution; review?: Execution } => ({
  failure: failedLoop(state) ?? failedSetup(state),
  review: loopInReview(state),
});

const testsOf = ({ tests }: Execution): Pick<Execution, 'tests'> => (tests ? { tests } : {});

const NO_OUTPUT: GateOutput = { stdout: '', stderr: '' };

const bounded = (text: string): string =>
  excerpt(text, limits.recordOutputBytes, (missing) => `[${missing} bytes cut. "zombiectl replay --json" has them.]`);

/** The record with the output of what failed. */
export async function loadRecord(state: RunState, textOf: (output: Payload) => Promise<string>): Promise<RunRecord> {
  const read = async (execution: Execution | undefined): Promise<GateOutput | undefined> =>
    execution && {
      stdout: bounded(await textOf(execution.stdout)),
      stderr: bounded(await textOf(execution.stderr)),
    };
  const { failure, review } = reportedExecutions(state);
  return toRecord(state, await read(failure), await read(review));
}

/** With no outputs given, those of the record are empty. */
export function toRecord(state: RunState, failureOutput = NO_OUTPUT, reviewOutput = NO_OUTPUT): RunRecord {
  const { request, lifecycle, conversation, inbox, money, verification } = state;
  const { ending, outage } = lifecycle;
  const { breach } = money;
  const { source, trigger } = request;
  const planned = state.workspace.repo?.plan.inferred;
  const inferred = planned && [...planned, ...verification.loops.flatMap(leftOutBy).slice(-1)];
  const pins = state.workspace.repo?.plan.pins;
  const folder = state.workspace.repo?.plan.package;
  const failure = failedLoop(state);
  const delivery = deliveredBy(state);
  const evidence = evidenceInQuestion(state);
  const [guard, reviewed] = [guardOf(evidence), loopInReview(state)];
  const stages: RunRecord['stages'] = [
    ...conversation.closedStages.map(({ ended, exit_ok, checkpoint_id }) => ({ ended, exit_ok, checkpoint_id })),
    ...(conversation.stage ? [{ ended: null, exit_ok: false }] : []),
  ];
  return {
    id: request.run,
    zombie: request.profile.name,
    zombie_version: request.trigger?.zombie_version ?? null,
    actor: request.actor,
    title: titleOf(request),
    forked_from: request.fork ? { run: request.fork.run, seq: request.fork.seq } : null,
    after: request.after?.run ?? null,
    thread: trigger?.thread
      ? { id: trigger.thread.id, title: trigger.title ?? titleOf(request), url: trigger.thread.url }
      : null,
    status: ending?.status ?? (isParked(state) ? 'WAITING' : lifecycle.startedAt ? 'RUNNING' : 'QUEUED'),
    approval: state.calls.approval,
    waits_for_disk: false,
    outage: outage && !ending ? { trouble: outage.trouble, message: outage.message, since: outage.since } : null,
    failure_label: ending?.failure_label ?? null,
    failure_message: ending?.message ?? null,
    result: explanationOf({ ...state, conversation: agentsConversation(state) }),
    unread_messages: inbox.steers.slice(inbox.answeredSteers).map(({ actor, text }) => ({ actor, text })),
    agent: request.agent && (request.profile.agent?.name ?? 'builtin'),
    model: request.agent?.model.id ?? null,
    cost_dollars: toDollars(money.costNanos),
    estimated_dollars: toDollars(money.estimatedNanos),
    continuations: Math.max(0, stages.length - conversation.stagesBefore - 1),
    resumes: resumesOf(state),
    stages,
    gate_loops: verification.loops.map(
      ({ gate, purpose, outcome, exit_code, problem, tree, reused, cached, isOnOldBase }) => ({
        gate,
        purpose,
        outcome,
        exit_code,
        ...(problem !== undefined && { problem }),
        tree,
        ...(cached && { cached_at: cached.commit }),
        ...(reused !== undefined && { reused: true }),
        ...(isOnOldBase && { on_old_base: true }),
      }),
    ),
    gate_failure: failure
      ? { gate: failure.gate, repair_attempts: repairsOf(state, failure.gate), ...failureOutput, ...testsOf(failure) }
      : null,
    baselines: baselinesOf(state),
    flakes: flakesOf(verification.loops),
    guard: guard?.snapshot ? { files: guard.files, file_count: guard.file_count } : null,
    review: reviewed
      ? {
          gate: reviewed.gate,
          ...reviewOutput,
          reason: evidence.verification.raised?.reason ?? '',
          ...testsOf(reviewed),
        }
      : null,
    evidence: evidenceOf(state),
    unrecorded: unrecordedIn(evidence),
    ...(inferred && { inferred }),
    ...(pins && { pins }),
    setup_failure: failedSetup(state) ? failureOutput : null,
    budget_breach: breach && {
      cap: breach.cap,
      ...(breach.installation && { installation: true }),
      cap_dollars: toDollars(breach.cap_nanos),
      spent_dollars: toDollars(breach.spent_nanos),
      frees_at: breach.frees_at,
    },
    repo:
      source.kind === 'scratch'
        ? null
        : {
            kind: source.kind,
            location: source.kind === 'local' ? source.path : source.url,
            base: (state.workspace.repo?.base ?? (source.kind === 'local' ? source.base : undefined))?.commit ?? null,
            ...(folder !== undefined && { package: folder }),
          },
    base_ref: baseRefOf(state) ?? null,
    base_moved: delivery && state.update.moved,
    branch: delivery?.branch ?? null,
    pushed_to: (delivery && upstreamOf(source)?.url) ?? null,
    branch_command: delivery && source.kind === 'local' ? `zombiectl run wait ${request.run}` : null,
    commit: delivery?.commit ?? null,
    pull_request: state.delivery.pullRequest?.url ?? state.delivery.pullRequestUrl,
    created_at: lifecycle.requestedAt,
    ended_at: ending?.at ?? null,
  };
}
