import type { RawCall, ToolResult } from '@zombie/contracts';
import { normalizeOutput } from '../text/normalize-output';

/** The most calls in one round of a cycle. */
const LONGEST_CYCLE = 6;
const roundsFor = (length: number): number => (length === 1 ? 4 : 3);
const KEPT = LONGEST_CYCLE * roundsFor(LONGEST_CYCLE);

/** Failures in a row with one error, whatever the input. A search that finds nothing fails too, so it takes many. */
const SAME_ERRORS = 10;

/** `sleep 5`, `sleep $n` or `time.sleep(0.5)`, but not `sleep 0`. */
const WAITS = /\bsleep[ (]+["']?(\$|[0.]*[1-9])/;
/** An outside agent's tools for waiting on a command or a sub-agent. */
const OWN_WAITS = /wait|sleep|stdin|output|monitor/i;
/** These name a place in the run, so they differ between results that are otherwise the same. */
const OUTPUT_IDS = /read_output id="[^"]*"|chunk.id"?: ?"?\w+|"wall_time_seconds":[\d.e-]+/gi;

interface Made {
  /** With the tree after it. */
  call: string;
  result: string;
}

const steadied = ({ result }: { result: string }): string => normalizeOutput(result.replace(OUTPUT_IDS, ''));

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
  /** The last failure, how many in a row have had its error, and whether the agent was warned before those. */
  errors: { last: Failed; count: number; isWarned: boolean } | null;
}

export const noRepeats: Repeats = { recent: [], notes: [], cycle: null, warned: [], errors: null };

interface Failed {
  input: string;
  result: string;
}

/** A UUID, or a long word with a digit: servers give each request an id. */
const IDS = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-z_]*\d)\w{12,}/gi;
/** A response's headers count and name its request, and its status and body say what is wrong. */
const HEADERS = /^(HTTP \d{3}.*)(?:\n.+)+/;

/** An error often quotes the input, which is not what makes it another error. */
function errorOf({ input, result }: Failed): string {
  const words = new Set(input.replace(/\\[nrt]/g, ' ').match(/\w+/g));
  return steadied({ result })
    .replace(HEADERS, '$1')
    .replace(IDS, '#')
    .replace(/\w+/g, (word) => (words.has(word) ? '#' : word))
    .replace(/#(?:\W*#)+/g, '#');
}

const isSameError = (one: Failed, other: Failed): boolean =>
  steadied(one) === steadied(other) || errorOf(one) === errorOf(other);

function errorsAfter({ errors }: Repeats, last: Failed): Repeats['errors'] {
  const goesOn = errors && isSameError(errors.last, last);
  return goesOn ? { ...errors, last, count: errors.count + 1 } : { last, count: 1, isWarned: false };
}

function cycleIn(calls: readonly Made[]): readonly Made[] | null {
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    const span = length * roundsFor(length);
    const last = calls.slice(-span);
    if (last.length === span && last.every((call, at) => isSame(call, last[at % length]))) return last.slice(0, length);
  }
  return null;
}

export function withCall(
  repeats: Repeats,
  call: RawCall & { isOwn?: true },
  { text, is_error }: ToolResult,
  tree: string,
): Repeats {
  if (call.name === 'stage_checkpoint') return repeats;
  const input = JSON.stringify(call.input) ?? '';
  const { command } = Object(call.input) as { command?: unknown };
  const isWait = call.isOwn
    ? OWN_WAITS.test(call.name) || WAITS.test(input) || /^(?!.*exec_command).*write_stdin/.test(input)
    : call.name === 'shell' && WAITS.test(String(command));
  if (isWait) return { ...noRepeats, warned: repeats.warned };
  const entry = { call: `${tree} ${call.name} ${input}`, result: text };
  const errors = is_error ? errorsAfter(repeats, { input, result: text }) : null;
  if (call.name === 'memory_store') {
    const notes = [...repeats.notes, entry].slice(-KEPT);
    return { ...repeats, notes, cycle: repeats.cycle ?? cycleIn(notes), errors: errors ?? repeats.errors };
  }
  const recent = [...repeats.recent, entry].slice(-KEPT);
  return { ...repeats, recent, notes: [], cycle: cycleIn(recent), errors };
}

type Repeated = 'calls' | 'errors';

const keepsFailing = ({ errors }: Repeats): boolean => (errors?.count ?? 0) >= SAME_ERRORS;

/** What the agent should be warned of, if anything. */
export const isRepeating = (repeats: Repeats): Repeated | undefined =>
  repeats.cycle ? 'calls' : keepsFailing(repeats) ? 'errors' : undefined;

export function afterWarning(repeats: Repeats): Repeats {
  const { cycle, warned, errors } = repeats;
  const isOfErrors = errors && keepsFailing(repeats);
  return {
    ...noRepeats,
    warned: cycle ?? warned,
    errors: isOfErrors ? { ...errors, count: 0, isWarned: true } : errors,
  };
}

/** The agent has gone on with what it was warned of. */
export function isStuck(repeats: Repeats): Repeated | undefined {
  const { cycle, warned, errors } = repeats;
  if (cycle?.every((call) => warned.some((each) => isSame(call, each)))) return 'calls';
  return errors?.isWarned && keepsFailing(repeats) ? 'errors' : undefined;
}
