import { repoNameOf, type RunSpend } from '@zombie/contracts';
import type { DatedEvent } from '@zombie/log';
import { endedRequests, evolve, modelOf, openRequest, present, type RunState } from '@zombie/run';

export const MINUTE_MS = 60_000;
export const minuteOf = (time: string): number => Math.floor(Date.parse(time) / MINUTE_MS);

/** Some of a run's requests, by the numbers that the ledger gives their charges. */
export interface Requests {
  after: number;
  through: number;
}

/** An actor begins with how the person asked, which would make several people of one. */
const personOf = (actor: string): string => actor.replace(/^(steer|resume|fork):/, '');
const askerOf = ({ lifecycle, request }: RunState): string => personOf(lifecycle.resumed?.actor ?? request.actor);

type Line = Omit<RunSpend['charges'][number], 'minutes' | 'nanos'>;

/** `spendOf`, for a log that is still growing. */
export class SpendTally {
  private state: RunState | undefined;
  private person = '';
  /** Of each open request. */
  private readonly senders = new Map<number, Line>();
  private readonly lines = new Map<string, { line: Line; minutes: Map<number, number> }>();

  constructor(private readonly counted: Requests = { after: 0, through: Infinity }) {}

  add(event: DatedEvent): void {
    const before = this.state;
    const state = (this.state = evolve(before, event));
    // To accept a run's work is not to ask for it.
    if (!state.lifecycle.resumed?.accepted) this.person = askerOf(state);
    if (event.type === 'model_requested') {
      const model = event.data.relayed?.model ?? modelOf(state).id;
      this.senders.set(event.data.request, { model, person: this.person });
    }
    if (!before || (event.type !== 'model_replied' && event.type !== 'model_failed')) return;
    const { request, cost_nanos, estimated } = event.data;
    const sender = present(this.senders.get(request), `model request ${request}`);
    this.senders.delete(request);
    const number = endedRequests(state);
    if (cost_nanos === 0 || number <= this.counted.after || number > this.counted.through) return;
    this.charge(estimated ? { ...sender, estimated } : sender, minuteOf(openRequest(before, request).at), cost_nanos);
  }

  get leg(): number {
    return present(this.state, 'beginning').lifecycle.leg.number;
  }

  get spend(): RunSpend {
    const { request, lifecycle } = present(this.state, 'beginning');
    return {
      run: request.run,
      zombie: request.profile.name,
      repo: request.source.kind === 'scratch' ? null : repoNameOf(request.source),
      person: this.person,
      ...(!request.agent && { is_check: true }),
      outcome: lifecycle.ending && { status: lifecycle.ending.status, at: lifecycle.ending.at },
      charges: [...this.lines.values()].map(({ line, minutes }) => ({
        ...line,
        minutes: [...minutes.keys()],
        nanos: [...minutes.values()],
      })),
    };
  }

  private charge(line: Line, minute: number, nanos: number): void {
    const key = JSON.stringify(line);
    const minutes = this.lines.get(key)?.minutes ?? new Map<number, number>();
    this.lines.set(key, { line, minutes: minutes.set(minute, (minutes.get(minute) ?? 0) + nanos) });
  }
}

/** All that the ledger's rebuild and the reports read of a run's money. */
export function spendOf(events: Iterable<DatedEvent>, counted?: Requests): RunSpend {
  const tally = new SpendTally(counted);
  for (const event of events) tally.add(event);
  return tally.spend;
}

/** The run is in no report that begins after this minute. */
export const lastMinuteOf = ({ charges, outcome }: RunSpend): number =>
  charges.flatMap(({ minutes }) => minutes).reduce((a, b) => Math.max(a, b), outcome ? minuteOf(outcome.at) : 0);
