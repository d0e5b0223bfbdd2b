// The work that every peer does: streamed model calls through the SDK, and a tool that returns a kilobyte.
import { randomBytes } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';

const anthropic = new Anthropic({ apiKey: 'mock', baseURL: process.env.MODEL_URL, maxRetries: 0 });
const tools = [
  {
    name: 'memory_recall',
    description: 'Read a note.',
    input_schema: { type: 'object', properties: { key: { type: 'string' } }, required: ['key'] },
  },
];

/** Reads the raw events, as the runtime does. The SDK's `stream()` helper would cost a peer more. */
async function callModel(messages) {
  const request = { model: 'claude-sonnet-5-6', max_tokens: 1024, stream: true, tools, messages };
  let [block, pieces, usage] = [undefined, '', undefined];
  for await (const event of await anthropic.messages.create(request)) {
    if (event.type === 'content_block_start') block = event.content_block;
    if (event.type === 'content_block_delta') pieces += event.delta.text ?? event.delta.partial_json;
    if (event.type === 'message_delta') usage = event.usage;
  }
  return { block: { ...block, ...(block.type === 'text' ? { text: pieces } : { input: JSON.parse(pieces) }) }, usage };
}

/** Random, so that no store can compress it away. */
const callTool = async () => randomBytes(768).toString('base64');

/** One run. `step(name, work)` is the peer's way to make a step durable. */
export async function agentLoop(step, task) {
  const messages = [{ role: 'user', content: task }];
  for (;;) {
    const { block } = await step('model', () => callModel(messages));
    if (block.type === 'text') return block.text;
    const content = await step('tool', callTool);
    messages.push(
      { role: 'assistant', content: [block] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: block.id, content }] },
    );
  }
}
