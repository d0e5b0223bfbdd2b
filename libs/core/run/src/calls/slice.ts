import { OUR_MCP_SERVER, picturesIn, textOf, type Profile, type ToolCall } from '@zombie/contracts';
import type { CallResult } from '@zombie/log';
import { callText, effectOf, isLookup, readCall } from '@zombie/tools';
import { keptBlocks } from '@zombie/transcript';
import { openRequest } from '../money/state';
import { isOutside } from '../outside/state';
import { present } from '../present';
import type { FoldContext, Slice } from '../slice';
import { approvalFor, withDecision } from './approvals';
import { fromInherited, type Effect } from './effects';
import { notSentLine, resultLine, unknownLine } from './lines';
import { afterWarning, noRepeats, withCall } from './repeats';
import { openCall, type Calls, type OpenCall } from './state';

const changing = (own: Calls, call: OpenCall, change: Partial<OpenCall>): Calls['open'] =>
  own.open.map((each) => (each === call ? { ...each, ...change } : each));

/** The call as an outside effect that has no result, if it is one. */
function asEffect(call: OpenCall, profile: Profile, outcome: 'unknown' | 'not_sent'): Effect[] {
  const kind = call.known && effectOf(call.known, profile);
  if (!call.known || !kind) return [];
  const line = outcome === 'unknown' ? unknownLine(call) : notSentLine(call);
  return [{ number: call.number, kind, call: callText(call.known), outcome, line }];
}

function finished(own: Calls, result: CallResult, { before }: FoldContext): Partial<Calls> {
  const call = openCall(before, result.call_id);
  const { is_error, outcome, output } = result;
  const [text, line] = [textOf(result.content), resultLine(call, result)];
  const { repo, snapshot } = before.workspace;
  const tree = (result.snapshot ?? snapshot ?? repo?.base)?.tree ?? '';
  // Screenshots that differ are progress, though their words are the same.
  const seen = picturesIn(result.content).reduce((key, { blob }) => key + blob, tree);
  const isFailure = is_error && !(call.known && isLookup(call.known));
  const isEffect = call.progress !== 'waiting' && call.known && effectOf(call.known, before.request.profile);
  const at = isEffect ? own.effects.findLastIndex(({ number }) => number === call.number) : -1;
  const effect = outcome === 'unknown' ? undefined : own.effects[at];
  return {
    open: own.open.filter((each) => each !== call),
    closed: own.closed + 1,
    lines: [...own.lines, line],
    outputs: output ? [...own.outputs, { call: call.number, payload: output }] : own.outputs,
    // Verification bounds its own turns.
    repeats:
      (call.name === 'finish' && !is_error) || call.isHelpers
        ? own.repeats
        : withCall(own.repeats, call.known ?? call, { text, is_error: isFailure }, seen),
    effects: effect ? own.effects.with(at, { ...effect, outcome, line, result: { text, is_error } }) : own.effects,
  };
}

type Made = Omit<OpenCall, 'number' | 'progress'>;

function checked(call: ToolCall): Made {
  const { call: known, problem } = readCall(call);
  return { ...call, known, problem };
}

const opening = ({ open, closed }: Calls, made: readonly Made[]): Partial<Calls> => ({
  open: [
    ...open,
    ...made.map((call, index): OpenCall => ({
      ...call,
      number: closed + open.length + index + 1,
      progress: 'waiting',
    })),
  ],
});

/** An outside agent's own calls end with its program. */
function withoutOwn({ open, closed }: Calls): Pick<Calls, 'open' | 'closed'> {
  const left = open.filter(({ isOwn }) => !isOwn);
  return { open: left, closed: closed + open.length - left.length };
}

const interrupted = ({ open }: Calls): Partial<Calls> => ({
  open: open.map((call) => (call.progress === 'started' ? { ...call, progress: 'interrupted' } : call)),
});

export const calls: Slice<Calls> = {
  initial: () => ({
    open: [],
    closed: 0,
    lines: [],
    outputs: [],
    repeats: noRepeats,
    effects: [],
    inherited: null,
    approval: null,
    decided: [],
  }),
  on: {
    model_replied(own, reply, { before }) {
      const made = keptBlocks(reply).filter((block) => block.type === 'tool_call');
      if (!isOutside(before)) return opening(own, made.map(checked));
      // One of the runtime's tools is opened when the call arrives.
      const others = made.filter(({ name }) => !name.startsWith(`mcp__${OUR_MCP_SERVER}`));
      return opening(
        own,
        others.map((call) => ({ ...call, isOwn: true, isHelpers: openRequest(before, reply.request).by !== 'agent' })),
      );
    },
    call_received: (own, { call_id: id, name, input }) =>
      opening(own, [checked({ type: 'tool_call', id, name, input: JSON.parse(input) })]),
    agent_ended: withoutOwn,
    approval_requested: (own, asked, moment) => ({
      approval: approvalFor(asked, moment),
      open: changing(own, openCall(moment.before, asked.call_id), { approvalId: asked.id }),
    }),
    approval_decided({ approval, decided, open }, decision) {
      const asked = present(approval?.id === decision.id ? approval : null, `open request ${decision.id}`);
      return {
        approval: null,
        decided: [...decided, withDecision(asked, decision)],
        open: open.map((call) => (call.approvalId === decision.id ? { ...call, decision } : call)),
      };
    },
    tool_started(own, { call_id }, { before }) {
      const call = openCall(before, call_id);
      const begun = asEffect(call, before.request.profile, 'unknown');
      const effects = begun.length > 0 ? [...own.effects, ...begun] : own.effects;
      return { open: changing(own, call, { progress: 'started' }), effects };
    },
    tool_finished: finished,
    run_claimed: interrupted,
    fault_recorded: interrupted,
    notice_added: ({ repeats, inherited }, { reason }) => ({
      repeats: reason === 'stuck' ? afterWarning(repeats) : repeats,
      inherited: inherited && reason === 'forked' ? { ...inherited, told: true } : inherited,
    }),
    stage_ended({ open, closed, effects }, { abandoned = [] }, { before }) {
      const unsent = open.filter(({ progress }) => progress === 'waiting');
      const notSent = unsent.flatMap((call) => asEffect(call, before.request.profile, 'not_sent'));
      // An abandoned call keeps its number, or a service would take the next call for a repeat of it.
      return { open: [], closed: closed + abandoned.length, lines: [], effects: [...effects, ...notSent] };
    },
  },
  resume: ({ repeats }, _order, { onlyDelivers }) => ({ repeats: onlyDelivers ? repeats : noRepeats }),
  fork: ({ calls: past }, { effects }) => ({
    open: withoutOwn(past).open.map((call) => ({
      ...call,
      progress: 'waiting',
      approvalId: undefined,
      decision: undefined,
    })),
    closed: withoutOwn(past).closed,
    lines: past.lines,
    outputs: past.outputs,
    effects: effects.map(fromInherited),
    inherited: { effects, told: !effects.some(({ is_later }) => is_later) },
  }),
};
