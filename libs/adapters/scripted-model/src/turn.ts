import { imagesIn, shownSystem, textOf } from './prompt';
import type { Block, MessagesRequest } from './request';
import type { Turn } from './script';

const joined = (blocks: readonly Block[]): string => blocks.map(textOf).join('\n');

const RESUMED = '[Runtime: this run was resumed.]';

/** Claude Code writes this turn itself, when it resumes after a crash. */
const FILLER = 'No response requested.';

function toolsOf(body: MessagesRequest, changes: readonly Block[]): string[] {
  const names = new Set(body.tools.map(({ name }) => name));
  for (const block of changes) {
    if (block.type === 'tool_removal') names.delete(block.tool.name);
    if (block.type === 'tool_addition') names.add('name' in block.tool ? block.tool.name : block.tool.definition.name);
  }
  return [...names];
}

export function describeTurn(body: MessagesRequest, index: number, promptTokens: number): Omit<Turn, 'headers'> {
  const messages = body.messages.filter(
    ({ role, content }) => role === 'user' || (role === 'assistant' && joined(content) !== FILLER),
  );
  const instructions = body.messages.flatMap(({ role, content }) => (role === 'system' ? content : []));
  const latest = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ content }): Block[] => content);
  const texts = messages.map(({ content }) => (content as Block[]).filter(({ type }) => type === 'text'));
  const resumedAt = texts.findLastIndex((blocks) => blocks.some((block) => textOf(block).startsWith(RESUMED)));
  return {
    index,
    step: messages.filter(({ role }, at) => role === 'assistant' && at > resumedAt).length,
    system: joined([...shownSystem(body), ...instructions.filter(({ type }) => type === 'text')]),
    tools: toolsOf(body, instructions),
    opening: joined([...(messages[0]?.content ?? []), ...(texts[resumedAt] ?? [])]),
    latest: joined(latest),
    results: latest
      .filter((block) => block.type === 'tool_result')
      .map((result) => ({ text: textOf(result), isError: result.is_error })),
    images: imagesIn(latest).map(({ data }) => Buffer.from(data, 'base64')),
    promptTokens,
    maxTokens: body.max_tokens,
    body,
  };
}
