import { expect, test } from 'vitest';
import { lineOf } from './narration';
import { Narrator } from './narrator';
import { requestBehind } from './requests';
import { turnWithSubagents as events } from '../../run/src/outside/test-support';

test("each sub-agent's requests and calls have its number, and nothing is under way after the turn", () => {
  const narrator = new Narrator();
  const told = events.map((event) => narrator.tell(event).narration);
  expect(lineOf(told[0]!)).toContain('(coder with claude-code on test-model, by test');
  expect(told.slice(6).map((each) => lineOf(each).replace(/\d+ tokens.*·/, '…'))).toEqual([
    'tool Agent Help',
    'sub-agent 1: Request 2',
    'sub-agent 2: Request 3',
    'sub-agent 2: … on small-model',
    'sub-agent 2: tool Made up make two',
    'sub-agent 1: … on small-model',
    'sub-agent 1: tool Bash make one',
    '  No rule',
    'sub-agent 1: Request 4',
    'model failed for sub-agent 1: Overloaded',
    'sub-agent 1: Request 5',
    'model failed for sub-agent 1: Overloaded',
    'turn 1 was lost with its gate-runner',
  ]);
  expect(told.at(-1)?.detail).toBe('No result: Agent Help\nNo result: Made up make two');
  expect(narrator.underWay()).toEqual([]);
});

test('a result that does not follow its call names it', () => {
  const narrator = new Narrator();
  for (const event of events.slice(0, 13)) narrator.tell(event);
  const data = { call_id: 'b', name: 'Made up', text: 'Made', is_error: false };
  const { narration } = narrator.tell({ ...events[13]!, type: 'tool_finished', data });
  expect(lineOf(narration)).toBe('  sub-agent 2: Made up make two: Made');
});

test('a reply or a call goes with its own request, and any other step with the last', () => {
  expect(events.map(({ seq }) => requestBehind(events, seq)?.data.request ?? 0).join('')).toBe('0000111233322244555');
});
