import { oneLine } from '@zombie/contracts';
import { openCall, type OpenCall } from '@zombie/run';
import { gistOf } from '@zombie/tools';
import type { Narration, Wordings } from '../narration';
import { approvalOutcome } from '../record';

/** What a call is aimed at. Of a tool that is not known here, that is all its input. */
export const targetOf = (input: unknown): string =>
  gistOf({ name: '', input }, 200) || oneLine(JSON.stringify(input) ?? '', 200);

const by = (subagent?: string): string => (subagent ? `${subagent}: ` : '');

const callWords = ({ name, input }: OpenCall, subagent?: string): Omit<Narration, 'level'> => ({
  // An MCP tool is `server__tool`.
  headline: by(subagent) + name.replace('__', ' › '),
  subject: targetOf(input),
  isCode: true,
  topic: 'tool',
});

// Some servers give several calls one id, so calls are paired by their numbers.
export const idOf = ({ number }: OpenCall): string => `call ${number}`;

export const calls: Wordings<'calls'> = {
  approval_requested: ({ id, tool, input }) => ({
    headline: 'approval asked',
    subject: `${tool} ${targetOf(input)}`,
    line: `waiting for approval ${id}`,
    isCode: true,
    topic: 'approval',
    tone: 'warning',
    level: 'outline',
  }),
  approval_decided(decision) {
    const { text, tone } = approvalOutcome(decision);
    return { headline: text, detail: oneLine(decision.reason ?? '', 300), topic: 'approval', tone, level: 'outline' };
  },
  tool_started({ call_id }, { before, subagent }) {
    const call = openCall(before, call_id);
    // The checkpoint that follows has the same words.
    const level = call.name === 'stage_checkpoint' ? 'bookkeeping' : 'steps';
    return {
      ...callWords(call, subagent),
      line: `${by(subagent)}tool ${gistOf(call, 140)}`,
      level,
      starts: idOf(call),
    };
  },
  tool_finished({ call_id, name, text, is_error }, { before, subagent, follows }) {
    const call = openCall(before, call_id);
    const wasStarted = call.progress !== 'waiting';
    // With several under way, the line above may be another call's.
    const isAlone = before.calls.open.every((each) => each === call || each.progress === 'waiting');
    const isPlain = call.isOwn ? follows === idOf(call) : wasStarted && isAlone;
    const named = call.isOwn ? by(subagent) + gistOf(call, 50) : name;
    const line = `  ${isPlain ? '' : `${named}: `}${oneLine(text, 140)}`;
    const words = { ...callWords(call, subagent), line, ends: idOf(call) };
    return is_error
      ? { ...words, verdict: 'error', tone: 'warning', level: 'steps' }
      : { ...words, tone: 'quiet', level: wasStarted ? 'bookkeeping' : 'steps', isForLater: true };
  },
};
