import type { Execution, Payload } from '@zombie/contracts';
import { foldPassingLines, howItFailed, leftOutBy, listFailures } from '@zombie/run';
import { duration, lastLines, short } from './format';
import { inferredLines } from './inferred';
import type { Narration } from './narration';

export const OUTPUT_LINES = 12;

const tail = (payload: Payload): string =>
  'text' in payload
    ? lastLines(foldPassingLines(payload.text), OUTPUT_LINES)
    : `[${payload.bytes} bytes: see zombiectl replay]`;

type Outcome = Required<Pick<Narration, 'line' | 'verdict' | 'tone' | 'figure'>> & Pick<Narration, 'detail'>;

export const cachedWords = (what: string, commit: string): Outcome => ({
  line: `${what} PASS (cached, from ${short(commit)})`,
  verdict: 'pass',
  tone: 'good',
  figure: 'cached',
});

/** How set-up or a gate went. */
export function executionWords(what: string, execution: Execution): Outcome {
  const took = `${(execution.duration_ms / 1000).toFixed(1)} s`;
  const figure = duration(execution.duration_ms);
  if (execution.outcome === 'PASS') {
    const [detail] = inferredLines(leftOutBy(execution));
    return { line: `${what} PASS (${took})`, verdict: 'pass', tone: 'good', figure, ...(detail && { detail }) };
  }
  const failures = execution.tests ? listFailures(execution.tests, 4, 2) : '';
  const detail = failures || [tail(execution.stdout), tail(execution.stderr)].filter(Boolean).join('\n');
  return { line: `${what} FAIL (${howItFailed(execution)}, ${took})`, verdict: 'fail', tone: 'bad', figure, detail };
}
