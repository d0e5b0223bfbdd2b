import { Rejection } from './rejection';
import type { RequestMessage } from './request';

/** The API reads messages of one role in a row as one turn, so calls and results pair up across them. */
function checkToolPairs(messages: readonly RequestMessage[]): void {
  const used = new Set<string>();
  const open = new Set<string>();
  const requireAnswered = (where: string): void => {
    if (open.size === 0) return;
    const ids = [...open].join(', ');
    throw new Rejection(
      `${where}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${ids}`,
    );
  };

  messages.forEach((message, m) => {
    if (message.role === 'assistant' && messages[m - 1]?.role !== 'assistant') requireAnswered(`messages.${m}`);
    message.content.forEach((block, b) => {
      const where = `messages.${m}.content.${b}`;
      if (block.type === 'tool_use') {
        if (used.has(block.id)) throw new Rejection(`${where}: \`tool_use\` ids must be unique`);
        used.add(block.id);
        open.add(block.id);
      } else if (block.type === 'tool_result') {
        if (open.delete(block.tool_use_id)) return;
        const fault = used.has(block.tool_use_id)
          ? 'each `tool_use` must have a single result, and there are several for'
          : 'unexpected `tool_use_id` found in `tool_result` blocks:';
        throw new Rejection(`${where}: ${fault} ${block.tool_use_id}`);
      } else if (message.role !== 'assistant') {
        requireAnswered(where);
      }
    });
  });
  requireAnswered(`messages.${messages.length - 1}`);
}

/** The rules on the order of messages and blocks. */
export function checkConversation(messages: readonly RequestMessage[]): void {
  if (messages[0]?.role !== 'user') throw new Rejection('messages: first message must use the "user" role');
  messages.forEach(({ content }, m) => {
    if (content.at(-1)?.type !== 'thinking') return;
    throw new Rejection(`messages.${m}: The final block in an assistant message cannot be \`thinking\`.`);
  });
  checkToolPairs(messages);
}
