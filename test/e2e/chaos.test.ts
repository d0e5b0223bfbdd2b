import { expect, test } from 'vitest';
import { runChaos } from '../chaos/chaos';
import { CHECKS, effectsIn, problemsIn, recordedReplies, type CheckName } from '../chaos/checks';
import { eventsOf, type Evidence } from '../chaos/evidence';
import { reportOf } from '../chaos/report';
import { scratch } from '../support/repo';

const runOf = ({ runs }: Evidence, zombie: string) => runs.find((run) => run.zombie === zombie)!;
const replyOf = (evidence: Evidence, zombie: string) =>
  evidence.requests[recordedReplies(runOf(evidence, zombie))[0]!]!;

/** For each check, the harm that it is there to find. */
const HARMS: Record<CheckName, (evidence: Evidence) => unknown> = {
  'no accepted trigger lost': ({ runs }) => (runs.length = 1),
  'no accepted message lost': ({ tasks }) => (tasks[0]!.message = { mark: 'task-message-999', isAccepted: true }),
  'no run stuck': ({ runs }) => runs[0]!.events.pop(),
  'no run doubled': ({ runs }) => runs.push({ ...runs[0]!, id: 'run_another' }),
  "no run ended by the runtime's fault": (evidence) =>
    Object.assign(eventsOf(runOf(evidence, 'nats'), 'run_ended')[0]!.data, { status: 'FAILED' }),
  'no recorded model call paid for twice': (evidence) =>
    evidence.requests.push(...Array(9).fill({ ...replyOf(evidence, 'nats'), number: -1 })),
  'all that the model billed is in the logs': (evidence) => (replyOf(evidence, 'nats').nanos += 1e10),
  'the ledger equals the logs': ({ budgets }) => (budgets[0]!.daily.spent_dollars += 1e-6),
  'no outside effect repeated': (evidence) => evidence.visits.push(effectsIn(evidence)[0]!),
  'one decision for each approval': ({ tasks }) => tasks.find(({ approvers }) => approvers)!.approvers!.push('cy'),
  'one push for each delivery': ({ pushes }) => Object.values(pushes)[0]!.push('another'),
  'no cap exceeded': (evidence) => (eventsOf(runOf(evidence, 'nats'), 'model_replied')[0]!.data.cost_nanos = 51e9),
  'slots, holds and queues all empty': ({ leftovers }) => leftovers.push('a slot'),
  'every log verifies': ({ runs }) => (runs[0]!.problem = 'A hash is wrong.'),
  'no service crashed': ({ crashes }) => crashes.push('ingress-1'),
};

test('a little chaos breaks no promise, and each check finds its harm', { timeout: 300_000 }, async () => {
  const seed = 1;
  const evidence = await runChaos({ seed, runs: 20, faults: 5, spanMs: 2500, folder: scratch() });

  expect(problemsIn(evidence), `seed ${seed}\n${reportOf(evidence)}`).toEqual([]);
  expect(new Set(evidence.faults.map(({ kind }) => kind))).toEqual(new Set(['kill', 'pause', 'lose', 'fail']));
  for (const [name, harm] of Object.entries(HARMS)) {
    const harmed = structuredClone(evidence);
    harm(harmed);
    expect(CHECKS[name as CheckName](harmed).problems, name).not.toEqual([]);
  }
});
