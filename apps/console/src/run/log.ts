import { promptTokens } from '@zombie/budget';
import type { RunRecord, ToolCall } from '@zombie/contracts';
import type { RunEvent } from '@zombie/log';
import { joined, Narrator, type EventInContext, type Narration } from '@zombie/narrate';
import { toRecord } from '@zombie/record';
import { evolve, openCall, openRequest, present, type RunState } from '@zombie/run';

/** One row of the timeline: an event, or something's start together with its end. */
export interface TimelineEntry {
  start: RunEvent;
  end?: RunEvent;
  narration: Narration;
  call?: ToolCall;
  isInStage: boolean;
  /** The event that last changed the files by then, or 0. */
  changedAt: number;
}

/** One for each request that was answered or charged. */
export interface ChartPoint {
  seq: number;
  stage: number;
  /** The agent's own context. A reviewer, a sub-agent or a side call leaves it as it was. */
  tokens: number;
  spentNanos: number;
}

/** A log as it stands at one moment. */
export interface LogView {
  state: RunState;
  events: readonly RunEvent[];
  entries: readonly TimelineEntry[];
  points: readonly ChartPoint[];
  /** The starts of the entries that are under way. */
  underWay: ReadonlySet<RunEvent>;
  stateAt: (seq: number) => RunState;
}

const MARK_EVERY = 256;

/** Gathers a run's events, as the narrator tells them, into what the console shows. */
export class LogCollector {
  private readonly narrator = new Narrator();
  private state: RunState | undefined;
  private readonly events: RunEvent[] = [];
  private readonly entries: TimelineEntry[] = [];
  private readonly points: ChartPoint[] = [];
  /** The state before every `MARK_EVERY` events, so that any event's is quick to find. */
  private readonly marks: (RunState | undefined)[] = [];
  private changedAt = 0;

  add(event: RunEvent): void {
    if (this.events.length % MARK_EVERY === 0) this.marks.push(this.state);
    const told = this.narrator.tell(event);
    const { before, after } = told;
    this.state = after;
    this.events.push(event);
    if (after.workspace.snapshot?.tree !== before.workspace.snapshot?.tree) this.changedAt = event.seq;
    this.addEntry(told);
    if (event.type === 'model_replied' || (event.type === 'model_failed' && event.data.cost_nanos > 0)) {
      const { by = 'agent' } = openRequest(before, event.data.request);
      const tokens =
        event.type === 'model_replied' && !after.side.open && by === 'agent'
          ? promptTokens(event.data.usage)
          : (this.points.at(-1)?.tokens ?? 0);
      this.points.push({
        seq: event.seq,
        stage: after.conversation.stage?.number ?? 0,
        tokens,
        spentNanos: after.money.costNanos,
      });
    }
  }

  view(): LogView {
    const { events, marks } = this;
    return {
      state: present(this.state, 'beginning'),
      events: events.slice(),
      entries: this.entries.slice(),
      points: this.points.slice(),
      underWay: new Set(this.narrator.underWay()),
      stateAt(seq) {
        const mark = Math.floor((seq - 1) / MARK_EVERY);
        return present(events.slice(mark * MARK_EVERY, seq).reduce(evolve, marks[mark]), 'beginning');
      },
    };
  }

  private addEntry(told: EventInContext): void {
    const { entries, changedAt } = this;
    const { event, narration, start, before, isInStage } = told;
    const at = start ? entries.findLastIndex((entry) => entry.start === start.event) : -1;
    const begun = entries[at];
    if (start && begun) {
      entries[at] = { ...begun, end: event, narration: joined(start, told), changedAt };
      return;
    }
    const isCall = event.type === 'tool_started' || event.type === 'tool_finished';
    const call = isCall ? openCall(before, event.data.call_id) : undefined;
    entries.push({ start: event, narration, call, isInStage, changedAt });
  }
}

/** With no output of gates, which the page fetches and shows by itself. */
export const recordOf = ({ state }: LogView): RunRecord => toRecord(state);

export const lastOf = ({ start, end }: TimelineEntry): RunEvent => end ?? start;

/** The entry that an event belongs to. */
export const entryWith = (entries: readonly TimelineEntry[], seq: number): TimelineEntry | undefined =>
  entries.find(({ start, end }) => start.seq === seq || end?.seq === seq);
