import { promptTokens } from '@zombie/budget';
import { byteLength, picturesIn, pictureTokens, textOf, type Message, type Picture } from '@zombie/contracts';
import type { EventData, Prompt, Relayed } from '@zombie/log';
import { keptBlocks, stopOf, withoutThinking } from '@zombie/transcript';
import { isStrike, mayPass } from './model-problems';
import type { Stage } from './state';

// No token is shorter than a byte. These cover what a provider wraps around a block, a reply and the tools.
export const BLOCK_OVERHEAD_TOKENS = 48;
const REPLY_OVERHEAD_TOKENS = 128;
const TOOL_USE_OVERHEAD_TOKENS = 400;

// UseZombie's bundles ask for a continuation by ending a reply with these words, and perhaps a note's key.
const HAND_OFF = /(?:^|[\n.!:])[ *`"]*needs continuation[.*`"]*(?:\s+`?CHECKPOINT:.*)?\s*$/i;

/** The note in memory that a hand-off names. */
export const handOffKey = (summary: string): string | undefined =>
  /^`?CHECKPOINT: *([^`\n]*[^`\s])/m.exec(summary)?.[1];

/** An upper bound on what a block with this text adds to a prompt. */
export const tokensFor = (text: string): number => byteLength(text) + BLOCK_OVERHEAD_TOKENS;

/** The runtime's own English and JSON has two bytes a token or more. */
export const tokensForOwnPrompt = ({ system, tools }: Prompt): number =>
  Math.ceil(byteLength(system + JSON.stringify(tools)) / 2) + TOOL_USE_OVERHEAD_TOKENS;

export const tokensForPictures = (pictures: readonly Picture[]): number =>
  pictures.reduce((sum, picture) => sum + pictureTokens(picture), 0);

/** The same for a block of any kind, whichever model reads it. */
export const tokensForBlock = (block: Message['blocks'][number]): number =>
  tokensFor(JSON.stringify(block)) + tokensForPictures(picturesIn([block]));

const unfailing = { failedAttempts: 0, strikes: 0, countedThrough: 0, retryAfter: null, unusableReplies: 0 };

export const newStage = ({ stage, opening, fixed_tokens }: EventData<'stage_started'>): Stage => ({
  ...unfailing,
  number: stage,
  inputBound: fixed_tokens + tokensFor(opening),
  promptTokens: 0,
  replies: 0,
  unusable: null,
  answered: false,
  plainReplies: 0,
  counted: 0,
  reminded: { snapshot: 0, checkpoint: 0 },
  demand: 'none',
  summary: null,
  overflowed: false,
});

export function continuedStage(left: Stage, { stage, opening, continues }: EventData<'stage_started'>): Stage {
  const texts = [...(continues?.results ?? []).map(({ text }) => text), opening];
  const inputBound = texts.reduce((sum, text) => sum + tokensFor(text), left.inputBound);
  return { ...left, ...unfailing, number: stage, inputBound, answered: false, plainReplies: 0, unusable: null };
}

export function afterReply(stage: Stage, reply: EventData<'model_replied'>): Stage {
  const [stop, blocks] = [stopOf(reply), keptBlocks(reply)];
  const visibleBytes = byteLength(JSON.stringify(blocks.filter((block) => block.type !== 'opaque')));
  const replyBound = blocks.length > 0 ? Math.max(reply.usage.output_tokens, visibleBytes) + REPLY_OVERHEAD_TOKENS : 0;
  const unusable = stop === 'truncated' || stop === 'malformed' ? stop : null;
  const handsOff = stop === 'finished' && HAND_OFF.test(textOf(blocks).slice(-1000));
  const answered = stop === 'finished' && !handsOff;
  return {
    ...stage,
    inputBound: promptTokens(reply.usage) + replyBound,
    promptTokens: promptTokens(reply.usage),
    replies: stage.replies + 1,
    failedAttempts: 0,
    strikes: 0,
    unusable,
    unusableReplies: unusable ? stage.unusableReplies + 1 : 0,
    answered,
    plainReplies: answered ? stage.plainReplies + 1 : 0,
    summary: handsOff ? textOf(blocks) : stage.summary,
    demand: stage.demand === 'asked' ? 'over' : stage.demand,
    overflowed: stop === 'overflow',
  };
}

/** An outside agent decides what a reply means, and only its own conversation is the stage's context. */
export const afterRelayedReply = (
  stage: Stage,
  { usage, stop }: EventData<'model_replied'>,
  by: Relayed['by'],
): Stage => ({
  ...stage,
  ...unfailing,
  replies: stage.replies + 1,
  overflowed: false,
  // The next request gets more room.
  unusableReplies: by === 'aside' ? stage.unusableReplies : Number(stop === 'truncated'),
  ...(by === 'agent' && { inputBound: promptTokens(usage) + usage.output_tokens, promptTokens: promptTokens(usage) }),
});

/** `requests` is how many have been made. */
export const afterFailure = (
  stage: Stage,
  failure: EventData<'model_failed'>,
  at: string,
  requests: number,
): Stage => ({
  ...stage,
  ...(failure.request > stage.countedThrough && {
    failedAttempts: stage.failedAttempts + 1,
    strikes: stage.strikes + (isStrike(failure) ? 1 : 0),
    countedThrough: requests,
  }),
  retryAfter: mayPass(failure) ? { ...failure, at } : null,
  overflowed: failure.cause === 'overflow',
});

/** With another model or prompt, the original's token counts do not hold. */
export function inheritedStage(stage: Stage, messages: readonly Message[], { recast }: EventData<'run_forked'>): Stage {
  const same: Stage = { ...stage, ...unfailing, number: 1 };
  if (!recast) return same;
  const blocks = messages.map(withoutThinking).flatMap((message) => [...message.blocks]);
  const inputBound = blocks.reduce((sum, block) => sum + tokensForBlock(block), recast.fixed_tokens);
  return { ...same, inputBound, overflowed: false };
}
