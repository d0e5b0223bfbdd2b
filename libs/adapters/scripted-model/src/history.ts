import { digest, textOf, type CountedPrompt } from './prompt';
import { Rejection } from './rejection';
import type { MessagesRequest } from './request';

export const sign = (promptHash: string, thinking: string): string => digest('signature', promptHash, thinking);

/** Claude Code keeps its last turns, with their thinking, after a summary that starts so. */
const COMPACTED = 'This session is being continued from a previous conversation';

/** Holds clients to an append-only conversation. Signatures need no state, so they outlive a restart. */
export class History {
  /** Each model with each prompt that it signed an answer to. A turn from another conversation may come without thinking. */
  private readonly signed = new Set<string>();
  /** Prompts whose answer was paused, and so may come back as the last message. */
  private readonly paused = new Set<string>();

  record(prompt: CountedPrompt, answer: { model: string; signed: boolean; stopReason: string }): void {
    // A refusal is thrown away, and another model may answer in its place.
    if (answer.signed && answer.stopReason !== 'refusal') this.signed.add(`${answer.model} ${prompt.hash}`);
    if (answer.stopReason === 'pause_turn') this.paused.add(prompt.hash);
  }

  check({ model, messages, thinking, context_management }: MessagesRequest, prompt: CountedPrompt): void {
    const isCompacted = context_management && messages[0]?.content.some((block) => textOf(block).includes(COMPACTED));
    const dropsStale = isCompacted || thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
    // A client that manages its own context also writes turns of its own, as after a crash.
    const mayOmit = dropsStale || context_management !== undefined;
    messages.forEach(({ role, content }, m) => {
      if (role !== 'assistant') return;
      content.forEach((block, b) => {
        const before = prompt.before.get(block) ?? '';
        if (b === 0 && m === messages.length - 1 && !this.paused.has(before)) {
          throw new Rejection(
            'This model does not support assistant message prefill. The conversation must end with a user message.',
          );
        }
        const intact =
          block.type === 'thinking'
            ? dropsStale || block.signature === sign(before, block.thinking)
            : b > 0 || mayOmit || !this.signed.has(`${model} ${before}`);
        if (intact) return;
        throw new Rejection(
          `messages.${m}.content.${b}: the \`thinking\` block is missing, changed or bound to a different conversation`,
        );
      });
    });
  }
}
