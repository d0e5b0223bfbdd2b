import type { KeyObject } from 'node:crypto';
import { describeProblem, storedLog, verifyLog } from '@zombie/audit';
import { toNanos, type Account } from '@zombie/budget';
import type { Approval, Slots } from '@zombie/contracts';
import { RequestHashes } from '@zombie/event-store';
import type { RunEvent } from '@zombie/log';
import type { Bus } from '@zombie/messaging';
import { evolve, hasRepo, type RunState } from '@zombie/run';
import { spendOf } from '@zombie/spend';
import { RecordedRequests } from '@zombie/transcript';
import type { Agents, Call } from './agents';
import { jsonOf, type JetStream, type Kept } from './jetstream';

interface Run {
  state: RunState;
  events: RunEvent[];
  /** From its first stage to its end, unless it is parked or back in line. A run that is cancelled in line opens none. */
  isWorking: boolean;
}

const sum = (amounts: number[]) => amounts.reduce((total, each) => total + each, 0);
const count = ({ events }: Run, type: RunEvent['type']) => events.filter((event) => event.type === type).length;

/** The design's invariants, checked at each write and each model request, and once more when all has come to rest. */
export class Invariants {
  readonly broken: string[] = [];
  readonly runs = new Map<string, Run>();
  /** By a trigger's identity, each run that it was said to have. */
  readonly accepted = new Map<string, Set<string>>();
  /** The runs that somebody cancelled. */
  readonly cancelled = new Set<string>();
  /** The zombies that somebody killed. */
  readonly killed = new Set<string>();
  /** `resumes` is how often its run had been resumed when it was accepted. */
  readonly steers: { run: string; text: string; resumes: number }[] = [];
  /** Each decision whose maker was told that it stands. */
  readonly decisions: Approval[] = [];
  dropsAccounts = false;
  private readonly verified = new Map<string, number>();
  private readonly enqueued = new Set<string>();
  /** The most that all zombies together may spend. */
  private ceiling = Infinity;

  constructor(
    private readonly store: JetStream,
    private readonly agents: Agents,
    private readonly key: KeyObject,
  ) {}

  /** Gives a few words on the write, for the trace. */
  stored(message: Kept) {
    const [, stream, run = ''] = message.subject.split('.');
    if (stream === 'work') this.launched(run);
    if (stream === 'zombie_accounts' && message.data) this.booked(run, jsonOf(message));
    if (stream === 'signals') return jsonOf(message).json?.kind;
    if (stream !== 'events') return stream === 'zombie_slots' ? message.data : '';
    const events: RunEvent[] = jsonOf(message).json;
    for (const event of events) this.happened(run, event);
    return events.map(({ type }) => type).join(' ');
  }

  requested({ run }: Call) {
    const known = this.runs.get(run)!;
    const sent = [...this.agents.calls, ...this.agents.refused].filter((call) => call.run === run).length;
    this.check(
      sent <= count(known, 'model_requested'),
      `commit before an effect: ${run} sent a request that its log lacks`,
    );
    const { name, budget } = known.state.request.profile;
    const spent = sum(this.agents.calls.filter((call) => this.zombieOf(call.run) === name).map(({ nanos }) => nanos));
    this.check(spent <= toNanos(budget.daily_dollars), `caps: ${name} has really spent ${spent}`);
    const all = sum(this.agents.calls.map(({ nanos }) => nanos));
    this.check(all <= this.ceiling, `the installation's cap: ${all} is really spent`);
  }

  capped(dollars: number) {
    this.ceiling = Math.max(toNanos(dollars), this.takenByAll);
  }

  /** A rebuilt hold is a guess on the safe side, and no grant. A key that was deleted has nothing. */
  private get takenByAll() {
    const accounts = [...this.bucket<Partial<Account>>('accounts').values()];
    const granted = accounts.flatMap(({ holds = [] }) => holds.filter(({ rebuilt }) => !rebuilt));
    return sum([
      ...accounts.flatMap(({ spend }) => Object.values(spend?.months ?? {})),
      ...granted.map(({ nanos }) => nanos),
    ]);
  }

  put(url: string) {
    const approvals = [...this.runs.values()].flatMap(({ state }) => state.calls.decided);
    const isFor = ({ status, input }: Approval) => status === 'approved' && (input as { url: string }).url === url;
    this.check(approvals.some(isFor), `approval before an effect: ${url} has none in its log`);
  }

  get hasEmptyQueues() {
    const queues = ['ARRIVALS', 'SIGNALS', 'PARKED', 'WORK', 'THREAD_WORK'].map((name) =>
      this.store.streams.get(`ZOMBIE_${name}`)!,
    );
    return queues.every(
      ({ consumers, last }) => consumers.get('workers')!.seq === last && consumers.get('workers')!.unacked.size === 0,
    );
  }

  async checkAtRest(bus: Bus) {
    for (const [identity, runs] of this.accepted) {
      const lines = this.store.messages('ZOMBIE_ARRIVALS').filter((each) => each.data.includes(`Do ${identity}.`));
      this.check(runs.size === 1 && lines.length === 1, `one trigger, one run: ${identity} has ${lines.length}`);
      this.check(
        [...runs].every((run) => this.runs.has(run)),
        `no trigger is lost: ${identity} has no log`,
      );
    }
    for (const [id, run] of this.runs) {
      const { ending } = run.state.lifecycle;
      this.check(ending, `everything ends: ${id} has not`);
      const isExplained =
        ending?.status === 'CANCELLED'
          ? this.cancelled.has(id) || this.killed.has(this.zombieOf(id)!)
          : ending?.failure_label !== 'internal_error' && !ending?.message?.includes('Down');
      this.check(isExplained, `no fault ends a run: ${id} is ${JSON.stringify(ending)}`);
      const spent = sum(this.agents.calls.filter((call) => call.run === id).map(({ nanos }) => nanos));
      this.check(
        spent <= run.state.money.costNanos,
        `all spend is in the log: ${id} has ${run.state.money.costNanos} of ${spent}`,
      );
      if (this.verified.get(id) === run.events.length) continue;
      const summed = sum(spendOf(run.events).charges.flatMap(({ nanos }) => nanos));
      this.check(summed === run.state.money.costNanos, `a summary has all spend: ${id} has ${summed}`);
      this.verified.set(id, run.events.length);
      // The stand-in for the gate-runner makes no packs, so only the requests can be checked.
      if (hasRepo(run.state)) {
        this.checkRequests(id, run.events);
        continue;
      }
      const { problem } = await verifyLog(await storedLog(bus, id), this.key);
      this.check(!problem, `logs verify: ${id}: ${problem && describeProblem(problem)}`);
    }
    for (const { id, run_id, status, decided_by } of this.decisions) {
      const logged = this.runs.get(run_id)?.state.calls.decided.find((each) => each.id === id);
      const stands = logged?.status === status && logged.decided_by === decided_by;
      this.check(stands, `one decision: ${decided_by} was told that ${id} is ${status}`);
    }
    const { posts, seen } = this.agents;
    this.check(new Set(posts).size === posts.length, `no effect twice: ${posts.join(' ')}`);
    for (const { run, text, resumes } of this.steers) {
      const isTold = [...seen.values()].some((shown) => shown.includes(text));
      const isForwarded = this.store.messages('ZOMBIE_ARRIVALS').some(({ data }) => data.includes(text));
      const isRefused = this.store
        .messages('ZOMBIE_RECEIPTS')
        .some(({ data }) => data.includes(run) && data.includes('rejected'));
      const { events, state } = this.runs.get(run)!;
      const isLogged = events.some(({ data }) => JSON.stringify(data).includes(text));
      this.check(isTold || isForwarded || isRefused || isLogged, `no steer is lost: "${text}" for ${run}`);
      const wasResumedAfter = (state.lifecycle.resumed?.number ?? 0) > resumes;
      const isOwed = wasResumedAfter && state.lifecycle.ending?.status === 'COMPLETED';
      this.check(!isOwed || isTold || isForwarded, `a resume passes a late steer on: "${text}" for ${run}`);
    }
    for (const [zombie, slots] of this.bucket<Slots>('slots')) {
      this.check(slots.active.length === 0, `slots return: ${zombie} has ${JSON.stringify(slots)}`);
    }
    const accounts = this.bucket<Account>('accounts');
    for (const zombie of new Set([...this.runs.keys()].map((run) => this.zombieOf(run)!))) {
      const { holds = [], spend } = accounts.get(zombie) ?? {};
      const [booked, logged] = [
        sum(Object.values(spend?.months ?? {})),
        sum(this.runsOf(zombie).map(({ state }) => state.money.costNanos)),
      ];
      this.check(holds.length === 0, `holds return: ${zombie} has ${JSON.stringify(holds)}`);
      this.check(booked === logged, `ledger equals logs: ${zombie} has ${booked} and ${logged}`);
    }
    this.check(this.bucket('set_aside').size === 0, 'nothing sound is set aside');
  }

  check(holds: unknown, otherwise: string) {
    if (!holds) this.broken.push(otherwise);
  }

  private checkRequests(run: string, events: RunEvent[]) {
    const [requests, hashes] = [new RecordedRequests(), new RequestHashes()];
    for (const event of events) {
      const holds =
        event.type !== 'model_requested' || hashes.of(requests.rebuild(event.data).hashed) === event.data.request_hash;
      this.check(holds, `logs verify: ${run}, step ${event.seq}`);
      requests.add(event);
    }
  }

  private completed(run: string, events: RunEvent[]) {
    const tree = events.findLast((event) => event.type === 'commit_recorded')?.data.tree;
    const review = events.findLast((event) => event.type === 'review_finished' && event.data.tree === tree);
    const isApproved = review?.type === 'review_finished' && review.data.verdict === 'approve';
    this.check(!tree || isApproved, `COMPLETED means approved: ${run} delivered ${tree}`);
  }

  private happened(id: string, event: RunEvent) {
    const before = this.runs.get(id);
    const run = { events: [], isWorking: false, ...before, state: evolve(before?.state, event) };
    this.runs.set(id, run);
    this.check(event.seq === run.events.push(event), `one writer: ${id} has event ${event.seq} out of place`);
    const { name, concurrency, budget } = run.state.request.profile;
    const isParked = event.type === 'approval_requested' || event.type === 'provider_awaited';
    if (event.type === 'run_ended' || isParked) run.isWorking = false;
    if (['stage_started', 'tool_started', 'model_requested'].includes(event.type)) run.isWorking = true;
    if (isParked) {
      const holds = this.bucket<Account>('accounts').get(name)?.holds;
      this.check(!holds?.some((hold) => hold.run === id), `a parked run holds no money: ${id} does`);
    }
    const working = this.runsOf(name).filter(({ isWorking }) => isWorking).length;
    this.check(working <= concurrency, `concurrency: ${name} works on ${working} at once`);
    this.check(run.state.money.costNanos <= toNanos(budget.run_dollars ?? 1000), `caps: ${id} is over its own`);
    if (event.type === 'run_ended' && event.data.status === 'COMPLETED') this.completed(id, run.events);
    if (event.type === 'stage_started' && event.data.continues) this.continued(id, run.state);
    else if (event.type === 'stage_started') this.opened(id, event.data.opening);
    if (event.type !== 'model_requested') return;
    const atStake = [...this.runs.values()].flatMap(({ state: { money } }) => [
      money.costNanos,
      ...money.open.map((each) => each.worst_case_nanos),
    ]);
    this.check(sum(atStake) <= this.ceiling, `the installation's cap: ${sum(atStake)} is spent or under way`);
    // A run goes on under the hold of an account that was dropped.
    if (this.dropsAccounts) return;
    const hold = this.bucket<Account>('accounts')
      .get(name)
      ?.holds.find((each) => each.run === id);
    const used = sum(
      run.state.money.unsettled.filter(({ request }) => request > (hold?.requests ?? 0)).map(({ nanos }) => nanos),
    );
    this.check(
      hold && used + event.data.worst_case_nanos <= hold.nanos,
      `no request without a hold: ${id}, request ${event.data.request}`,
    );
  }

  /** The web's own books say what was done, and a stage must hear of all that, as done or as unknown. */
  private opened(run: string, opening: string) {
    const told = opening
      .split('\n\n# ')
      .filter((section) => /^(Outside effects|Started, with no result)/.test(section));
    for (const url of this.agents.postsOf(run)) {
      this.check(
        told.join().includes(`${url} ->`),
        `every effect reaches the next stage: ${run} was not told of ${url}`,
      );
    }
  }

  /** A conversation that goes on has each of them as a call, whose result says that it was done or may have been. */
  private continued(run: string, { transcript, conversation }: RunState) {
    const blocks = transcript.messages.flatMap((message) => [...message.blocks]);
    for (const url of this.agents.postsOf(run)) {
      const result = blocks.find((block) => block.type === 'tool_result' && url.endsWith(`/${block.call_id}`));
      const isTold = result
        ? /200 OK|unknown/.test(JSON.stringify(result))
        : conversation.closedStages.length > 1 && JSON.stringify(blocks[0]).includes(`${url} ->`);
      this.check(isTold, `every effect reaches the next stage: ${run} was not told of ${url}`);
    }
  }

  /** Unless it was cancelled, it takes no slot from one that arrived before it. Runs that get theirs at once may overlap. */
  private launched(run: string) {
    if (this.enqueued.has(run)) return;
    this.enqueued.add(run);
    if (this.store.messages('ZOMBIE_INBOX').some(({ subject }) => subject.endsWith(`${run}.cancel`))) return;
    const line = this.store.messages('ZOMBIE_ARRIVALS').map(({ subject }) => subject.split('.').slice(2));
    const place = line.findIndex(([, each]) => each === run);
    const ahead = line.slice(0, place).filter(([zombie]) => zombie === line[place]![0]);
    const passed = ahead.filter(([, each = '']) => !each.includes('-') && !this.enqueued.has(each));
    const { name, concurrency } = this.runs.get(run)!.state.request.profile;
    const free = concurrency - this.runsOf(name).filter(({ isWorking }) => isWorking).length;
    this.check(passed.length === 0 || passed.length < free, `order: ${run} started before ${passed[0]?.[1]}`);
  }

  private booked(zombie: string, { spend, holds, asked }: Account) {
    // A rebuilt hold is a guess on the safe side, and no grant.
    const granted = holds.filter(({ rebuilt }) => !rebuilt);
    const taken = sum([...Object.values(spend.months), ...granted.map(({ nanos }) => nanos)]);
    this.check(!asked || taken <= toNanos(asked.caps.daily_dollars), `caps: ${zombie} has spent and holds ${taken}`);
    this.check(this.takenByAll <= this.ceiling, `the installation's cap: ${this.takenByAll} is spent and held`);
  }

  private zombieOf = (run: string) => this.runs.get(run)?.state.request.profile.name;
  private runsOf = (zombie: string) =>
    [...this.runs.values()].filter(({ state }) => state.request.profile.name === zombie);

  private bucket<Value>(name: string) {
    const entries = this.store.messages(`KV_zombie_${name}`);
    return new Map(entries.map((entry) => [entry.subject.split('.').slice(2).join('.'), jsonOf(entry) as Value]));
  }
}
