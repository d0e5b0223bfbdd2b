import type { ModelSpec, Profile } from '@zombie/contracts';
import { isOutside } from '../outside/state';
import type { RunState } from '../state';
import { BLOCK_OVERHEAD_TOKENS } from './stage';
import { modelOf, openStage } from './state';

const MIN_OUTPUT_TOKENS = 1024;
const MAX_RESULT_BYTES = 32 * 1024;
const MIN_RESULT_BYTES = 400;

export interface Window {
  /** No request's prompt and reply together exceed this. */
  cap: number;
  /** A prompt of this size brings on the checkpoint. */
  threshold: number;
  /** With less room than this for the reply, a request is not worth sending. */
  minOutput: number;
  maxOutput: number;
}

export function windowFor({ context }: Profile, model: ModelSpec): Window {
  const cap = Math.min(context.context_cap_tokens || model.context_tokens, model.context_tokens);
  const maxOutput = model.max_output_tokens;
  return {
    cap,
    threshold: Math.floor(cap * context.stage_chunk_threshold),
    minOutput: Math.min(MIN_OUTPUT_TOKENS, maxOutput, Math.ceil(cap / 8)),
    maxOutput,
  };
}

export const windowOf = (state: RunState): Window => windowFor(state.request.profile, modelOf(state));

/** How many bytes a stage's first message may have, so that the stage has room to work. */
export function openingRoom({ cap, threshold, minOutput }: Window, fixedTokens: number): number {
  const most = cap - minOutput - fixedTokens - BLOCK_OVERHEAD_TOKENS;
  return Math.min(most, Math.max(3000, Math.floor((threshold - fixedTokens) * 0.85)));
}

/** How many bytes the next tool result or repair may have. */
export function resultRoom(state: RunState): number {
  // An outside agent makes its own room.
  if (isOutside(state)) return MAX_RESULT_BYTES;
  const { cap, minOutput } = windowOf(state);
  const { inputBound } = openStage(state);
  const fairShare = Math.floor((cap - 2 * minOutput - inputBound) / Math.max(1, state.calls.open.length));
  return Math.max(MIN_RESULT_BYTES, Math.min(MAX_RESULT_BYTES, Math.floor(cap / 6), fairShare));
}
