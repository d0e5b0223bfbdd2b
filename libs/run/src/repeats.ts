import type { ToolCall } from '@zombie/contracts';
import type { EventData } from './events';
import { steady } from './steady';
import { readCall } from './tools';

/** The most calls in one round of a cycle. */
const LONGEST_CYCLE = 6;
const roundsFor = (length: number): number => (length === 1 ? 4 : 3);
const KEPT = LONGEST_CYCLE * roundsFor(LONGEST_CYCLE);

/** `sleep 5`, `sleep $n` or `time.sleep(0.5)`, but not `sleep 0`. */
const WAITS = /\bsleep[ (]+["']?(\$|[0.]*[1-9])/;
/** These name a place in the run, so they differ between results that are otherwise the same. */
const OUTPUT_IDS = /read_output id="[^"]*"/g;

interface Made {
  /** With the tree after it. */
  call: string;
  result: string;
}

const steadied = ({ result }: Made): string => steady(result.replace(OUTPUT_IDS, ''));

/** Most calls differ already, and their results need not be read. */
const isSame = (one: Made, other: Made | undefined): boolean =>
  one.call === other?.call && (one.result === other.result || steadied(one) === steadied(other));

export interface Repeats {
  /** The last calls. */
  recent: readonly Made[];
  /** The same for notes stored since the last other call. The runtime asks for notes, so they break no cycle. */
  notes: readonly Made[];
  /** The round that has just come too often, if one has. */
  cycle: readonly Made[] | null;
  /** The round that the agent was last warned of. */
  warned: readonly Made[];
}

export const noRepeats: Repeats = { recent: [], notes: [], cycle: null, warned: [] };

function cycleIn(calls: readonly Made[]): readonly Made[] | null {
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    const span = length * roundsFor(length);
    const last = calls.slice(-span);
    if (last.length === span && last.every((call, at) => isSame(call, last[at % length]))) return last.slice(0, length);
  }
  return null;
}

export function withCall(repeats: Repeats, call: ToolCall, result: EventData<'tool_finished'>, tree: string): Repeats {
  if (call.name === 'stage_checkpoint') return repeats;
  const known = readCall(call).call;
  if (known?.name === 'shell' && WAITS.test(known.input.command)) return { ...noRepeats, warned: repeats.warned };
  const entry = { call: `${tree} ${call.name} ${JSON.stringify(known?.input ?? call.input)}`, result: result.text };
  if (call.name === 'memory_store') {
    const notes = [...repeats.notes, entry].slice(-KEPT);
    return { ...repeats, notes, cycle: repeats.cycle ?? cycleIn(notes) };
  }
  const recent = [...repeats.recent, entry].slice(-KEPT);
  return { ...repeats, recent, notes: [], cycle: cycleIn(recent) };
}

export const afterWarning = ({ cycle }: Repeats): Repeats => ({ ...noRepeats, warned: cycle ?? [] });

/** The agent has gone on with what it was warned of. */
export const isStuck = ({ cycle, warned }: Repeats): boolean =>
  cycle?.every((call) => warned.some((each) => isSame(call, each))) ?? false;
