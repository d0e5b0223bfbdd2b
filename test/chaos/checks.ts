import { toNanos } from '@zombie/budget';
import { markIn, replyNumberIn } from './agent';
import { eventsOf, type Evidence, type Run } from './evidence';
import { ZOMBIES } from './workload';

/** How many things were looked at, and what was wrong with them. */
export interface Finding {
  of: number;
  unit: string;
  problems: string[];
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const costOf = (run: Run) => sum(eventsOf(run, 'model_replied', 'model_failed').map(({ data }) => data.cost_nanos));
const endingOf = (run: Run) => eventsOf(run, 'run_ended')[0];
export const recordedReplies = (run: Run) =>
  eventsOf(run, 'model_replied').map(({ data }) => replyNumberIn(JSON.stringify(data.blocks)));
export const effectsIn = ({ visits }: Evidence) => visits.filter(({ path }) => path.startsWith('/effects/'));

const each = <Item>(items: Item[], unit: string, look: (item: Item) => unknown[]): Finding => ({
  of: items.length,
  unit,
  problems: items.flatMap(look).filter((problem) => typeof problem === 'string'),
});

/** What the log says was done outside: each call's address, and what the agent was told of it. */
export function outsideCalls(run: Run) {
  const results = eventsOf(run, 'tool_finished');
  return eventsOf(run, 'model_replied')
    .flatMap(({ data }) => data.blocks)
    .flatMap((block) => {
      const path = /\/effects\/[\w/-]+/.exec(JSON.stringify(block))?.[0];
      return path && 'id' in block ? { path, result: results.find(({ data }) => data.call_id === block.id) } : [];
    });
}

/** The most runs that were at work at one moment: from their first stage to their end, unless they were parked. */
function mostAtOnce(runs: Run[]) {
  const spans = runs.flatMap((run) => {
    const woken = eventsOf(run, 'approval_decided').flatMap(({ seq }) => run.events[seq] ?? []);
    const ends = eventsOf(run, 'approval_requested', 'run_ended');
    const starts = [...eventsOf(run, 'stage_started').slice(0, 1), ...woken];
    return starts.map(({ at }, leg) => ({ from: at, to: ends[leg]?.at ?? '9' }));
  });
  return Math.max(0, ...spans.map(({ from }) => spans.filter((other) => other.from <= from && from < other.to).length));
}

function endsAsScripted(run: Run) {
  const { status, failure_label } = endingOf(run)!.data;
  if (run.zombie === 'cancel') return status === 'CANCELLED';
  if (run.zombie === 'tight' && failure_label === 'budget_breach') return true;
  const stages = eventsOf(run, 'stage_started').length;
  const repairs = eventsOf(run, 'repair_requested').length;
  return status === 'COMPLETED' && stages === (run.zombie === 'long' ? 3 : 1) && repairs === +(run.zombie === 'repo');
}

export const CHECKS = {
  'no accepted trigger lost': ({ tasks, runs }) =>
    each(tasks, 'triggers', ({ mark }) => [!runs.some((run) => run.mark === mark) && `${mark} has no run`]),

  'no accepted message lost': ({ tasks, requests }) =>
    each(
      tasks.flatMap(({ message }) => (message?.isAccepted ? message.mark : [])),
      'messages',
      (mark) => [!requests.some(({ latest }) => RegExp(`${mark}\\b`).test(latest)) && `no agent saw ${mark}`],
    ),

  'no run stuck': ({ runs }) =>
    each(runs, 'runs', (run) => [!endingOf(run) && `${run.id} stopped at ${run.events.at(-1)?.type}`]),

  'no run doubled': ({ tasks, runs }) =>
    each(runs, 'runs', ({ id, mark }) => [
      runs.some((other) => other.mark === mark && other.id !== id) && `${id} is not the only run of ${mark}`,
      tasks.some((task) => task.mark === mark && task.runs.some((named) => named !== id)) &&
        `${mark} was answered with a run other than ${id}`,
      !markIn(mark) && `${id} has no trigger`,
    ]),

  "no run ended by the runtime's fault": ({ runs }) =>
    each(runs.filter(endingOf), 'endings', (run) => [
      !endsAsScripted(run) && `${run.id} of ${run.zombie} ended with ${JSON.stringify(endingOf(run)?.data)}`,
    ]),

  'no recorded model call paid for twice': ({ runs, requests }) => {
    const replies = runs.flatMap((run) => recordedReplies(run).map((number) => ({ run, number })));
    return each(replies, 'replies', ({ run, number }) => {
      // A request that the log calls lost is made again. Only such a one may share its prompt with a recorded one.
      const twins = requests.filter(({ prompt }) => prompt === requests[number]?.prompt);
      const recorded = recordedReplies(run).filter((other) => twins.some((twin) => twin.number === other));
      const before = eventsOf(run, 'model_replied')[recordedReplies(run).indexOf(number)]!.data.request;
      const failed = eventsOf(run, 'model_failed').map(({ data }) => data.request);
      let attempts = 1;
      while (failed.includes(before - attempts)) attempts++;
      return [(recorded.length !== 1 || twins.length > attempts) && `${run.id} paid again for reply-${number}`];
    });
  },

  'all that the model billed is in the logs': ({ runs, requests }) =>
    each(runs, 'runs', (run) => {
      const own = requests.filter(({ mark }) => mark === run.mark);
      const billed = sum(own.map(({ nanos }) => nanos));
      return [
        own.length > eventsOf(run, 'model_requested').length && `${run.id} sent a request that it did not record`,
        billed > costOf(run) && `${run.id} was billed ${billed} nanos and records ${costOf(run)}`,
      ];
    }),

  'the ledger equals the logs': ({ runs, budgets }) =>
    each(ZOMBIES, 'accounts', (zombie) => {
      const logged = sum(runs.filter((run) => run.zombie === zombie).map(costOf));
      const booked = toNanos(budgets.find((budget) => budget.zombie === zombie)?.daily.spent_dollars ?? 0);
      return [booked !== logged && `${zombie} has ${booked} nanos booked and ${logged} in its logs`];
    }),

  'no outside effect repeated': (evidence) => {
    const [effects, calls] = [effectsIn(evidence), evidence.runs.flatMap(outsideCalls)];
    const paths = new Set([...effects, ...calls].map(({ path }) => path));
    return each([...paths], 'calls', (path) => {
      const times = effects.filter((effect) => effect.path === path).length;
      const call = calls.find((each) => each.path === path);
      return [
        times > 1 && `${path} was done ${times} times`,
        !call && `${path} is in no log`,
        times === 0 && call?.result?.data.is_error === false && `${path} passes for done, and never arrived`,
      ];
    });
  },

  'one decision for each approval': ({ tasks, runs }) =>
    each(
      tasks.filter(({ approvers }) => approvers),
      'approvals',
      ({ mark, approvers }) => {
        const logged = runs.filter((run) => run.mark === mark).flatMap((run) => eventsOf(run, 'approval_decided'));
        const isOne = logged.length === 1 && String(approvers) === logged[0]!.data.decided_by;
        return [!isOne && `${mark} has ${logged.length} decisions, and [${String(approvers)}] were told of theirs`];
      },
    ),

  'one push for each delivery': ({ runs, pushes }) => {
    const commits = runs.flatMap((run) => eventsOf(run, 'commit_recorded').map(({ data }) => data));
    return each([...new Set([...commits.map(({ branch }) => branch), ...Object.keys(pushes)])], 'branches', (name) => [
      String(pushes[name]) !== commits.find(({ branch }) => branch === name)?.commit &&
        `${name} was updated to [${pushes[name]?.join()}]`,
    ]);
  },

  'no cap exceeded': ({ runs }) =>
    each(ZOMBIES, 'zombies', (zombie) => {
      const own = runs.filter((run) => run.zombie === zombie);
      const profile = own[0] && eventsOf(own[0], 'run_requested')[0]?.data.profile;
      if (!profile) return [];
      const { daily_dollars, run_dollars = daily_dollars } = profile.budget;
      return [
        sum(own.map(costOf)) > toNanos(daily_dollars) && `${zombie} spent more than its daily cap`,
        ...own.map((run) => costOf(run) > toNanos(run_dollars) && `${run.id} spent more than its cap`),
        mostAtOnce(own) > profile.concurrency && `${zombie} had ${mostAtOnce(own)} runs at once`,
      ];
    }),

  'slots, holds and queues all empty': ({ leftovers }) => ({
    of: ZOMBIES.length,
    unit: 'zombies',
    problems: leftovers,
  }),

  'every log verifies': ({ runs }) => each(runs, 'logs', ({ id, problem }) => [problem && `${id}: ${problem}`]),

  'no service crashed': ({ faults, crashes }) => ({ of: faults.length, unit: 'faults', problems: crashes }),
} satisfies Record<string, (evidence: Evidence) => Finding>;

export type CheckName = keyof typeof CHECKS;

export const problemsIn = (evidence: Evidence) => Object.values(CHECKS).flatMap((check) => check(evidence).problems);
