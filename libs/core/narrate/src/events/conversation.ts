import { promptTokens } from '@zombie/budget';
import { oneLine, textOf, thinkingOf } from '@zombie/contracts';
import { modelOf, openRequest } from '@zombie/run';
import { gistOf } from '@zombie/tools';
import { counted, exactMoney, roundedMoney } from '../format';
import type { Surroundings, Wording, Wordings } from '../narration';

const ABANDONED = { unknown: 'started, and may have had its effect', not_sent: 'not started' };

const SWITCHED = {
  refusal: 'since the other model refused',
  outage: 'since the other model does not answer',
  return: 'which is the first choice',
};

/** Who made a request, if not the agent itself. */
const askerOf = ({ after, subagent }: Surroundings, { by }: { by?: string } = {}): string | undefined =>
  after.side.open?.role ?? subagent ?? (by === 'aside' ? 'side call' : undefined);

const replied: Wording<'model_replied'> = (reply, around) => {
  const { before, after } = around;
  const request = openRequest(before, reply.request);
  const { blocks, usage, stop, cost_nanos, overrun_nanos } = reply;
  const isCutShort = stop !== 'finished' && stop !== 'tool_calls';
  const facts = [
    reply.estimated
      ? 'no usage reported, so charged its worst case'
      : `${promptTokens(usage)} tokens in (${usage.cache_read_tokens} cached), ${usage.output_tokens} out`,
    `${exactMoney(cost_nanos)}, spent ${exactMoney(after.money.costNanos)}`,
    ...(isCutShort ? [`stopped: ${reply.provider_stop}`] : []),
    ...(overrun_nanos > 0 ? [`${exactMoney(overrun_nanos)} over its hold`] : []),
    ...(request.model && request.model !== modelOf(before).id ? [`on ${request.model}`] : []),
  ];
  const asker = askerOf(around, request);
  const said = oneLine(textOf(blocks), 300);
  const thought = oneLine(thinkingOf(blocks), 300);
  const called = blocks.flatMap((block) => (block.type === 'tool_call' ? [block.name] : []));
  return {
    headline: asker ?? 'agent',
    subject: said || (called.length > 0 ? `Calls ${called.join(', ')}` : 'No words'),
    line: `${asker ?? 'model'}: ${facts.join(' · ')}`,
    detail: [thought && `Thinking: ${thought}`, said].filter(Boolean).join('\n'),
    ...(isCutShort ? { verdict: stop.replaceAll('_', ' '), tone: 'warning' } : { tone: 'quiet' }),
    figure: roundedMoney(cost_nanos),
    topic: 'model',
    level: said || thought || stop !== 'tool_calls' ? 'steps' : 'bookkeeping',
    ends: `request ${reply.request}`,
  };
};

const stageEnded: Wording<'stage_ended'> = ({ stage, ended, abandoned = [] }, { before }) => {
  const words = { headline: `stage ${stage} ended`, topic: 'stage' } as const;
  if (abandoned.length === 0) return { ...words, subject: ended, level: 'bookkeeping' };
  // They are listed in the order in which they were open, and their ids may repeat.
  const lines = abandoned.map(
    ({ name, outcome }, at) => `${gistOf({ name, input: before.calls.open[at]?.input }, 140)}: ${ABANDONED[outcome]}`,
  );
  return {
    ...words,
    subject: `${ended}, with no result for ${counted(abandoned.length, 'call')}`,
    detail: lines.join('\n'),
    tone: abandoned.some(({ outcome }) => outcome === 'unknown') ? 'warning' : 'plain',
    level: 'steps',
  };
};

export const conversation: Wordings<'conversation'> = {
  prompt_set: ({ tools }) => ({
    headline: 'prompt set',
    subject: counted(tools.length, 'tool'),
    topic: 'other',
    level: 'everything',
  }),
  pictures_attached: ({ pictures }) => ({
    headline: `${counted(pictures.length, 'picture')} shown`,
    subject: oneLine(pictures.map(({ name }) => name).join(', '), 200),
    topic: 'stage',
    level: 'steps',
  }),
  stage_started: ({ stage, actor }) => ({
    headline: `stage ${stage}`,
    subject: actor,
    line: `stage ${stage} (${actor})`,
    topic: 'stage',
    tone: 'strong',
    level: 'outline',
  }),
  notice_added({ reason, text }) {
    const isRoutine = reason === 'store_snapshot' || reason === 'steer';
    return {
      headline: 'runtime',
      subject: oneLine(text.replace(/^\[Runtime: |]$/g, ''), 200),
      line: oneLine(text, 200),
      topic: 'notice',
      tone: reason === 'stuck' ? 'warning' : 'quiet',
      level: isRoutine ? 'bookkeeping' : 'steps',
      isForLater: isRoutine,
    };
  },
  model_requested: ({ request, relayed }, around) => ({
    headline: askerOf(around, relayed) ?? 'agent',
    subject: `Request ${request}`,
    topic: 'model',
    level: 'everything',
    starts: `request ${request}`,
  }),
  model_replied: replied,
  model_failed: ({ request, message, estimated, cost_nanos }, { subagent }) => ({
    headline: subagent ? `model failed for ${subagent}` : 'model failed',
    subject: oneLine(message, 200) + (estimated ? ` (charged its worst case, ${exactMoney(cost_nanos)})` : ''),
    topic: 'model',
    tone: 'warning',
    level: 'steps',
    ends: `request ${request}`,
  }),
  model_retried: ({ attempt }) => ({
    headline: `attempt ${attempt}`,
    topic: 'model',
    tone: 'quiet',
    level: 'bookkeeping',
  }),
  provider_awaited: ({ message }, { before }) =>
    before.lifecycle.outage
      ? {
          headline: 'still waiting for the provider',
          subject: message,
          line: 'still waiting for the provider',
          topic: 'model',
          tone: 'quiet',
          level: 'bookkeeping',
          isForLater: true,
        }
      : {
          headline: 'waiting for the provider',
          line: 'waiting for the provider. The run goes on when it answers.',
          detail: message,
          topic: 'model',
          tone: 'warning',
          level: 'outline',
        },
  model_switched: ({ model, reason }) => ({
    headline: 'model switched',
    subject: `to ${model}, ${SWITCHED[reason]}`,
    topic: 'model',
    tone: reason === 'return' ? 'plain' : 'warning',
    level: 'steps',
  }),
  cache_extended: ({ pause_ms }) => ({
    headline: 'cache kept for an hour',
    subject: `after a pause of ${Math.round(pause_ms / 60_000)} min`,
    topic: 'model',
    tone: 'quiet',
    level: 'bookkeeping',
  }),
  checkpoint_saved: ({ checkpoint_id, author, summary }, { after }) => ({
    headline: `checkpoint by the ${author}`,
    line: `${checkpoint_id} saved by the ${author}`,
    detail: oneLine(summary, 300),
    topic: 'checkpoint',
    tone: 'busy',
    // A finished stage's checkpoint is its answer, which has been told.
    level: summary === after.conversation.answer ? 'everything' : 'outline',
    isForLater: true,
  }),
  stage_ended: stageEnded,
};
