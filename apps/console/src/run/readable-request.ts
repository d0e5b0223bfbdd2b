import { textOf, thinkingOf, type ModelRequest, type ReplyBlock, type UserBlock } from '@zombie/contracts';
import type { Pieces } from '@zombie/transcript';

type Block = ReplyBlock | UserBlock;
type Fields = Record<string, unknown>;

/** A request to either API, or one of the runtime's own, as the page shows it. */
export interface ReadableRequest extends Pick<ModelRequest, 'model' | 'system'> {
  tools: readonly { name: string; description: string; input_schema: unknown }[];
  messages: readonly { role: 'user' | 'assistant' | 'system'; blocks: readonly Block[] }[];
}

// An agent wrote all of this, so any value may be missing or of another type.
const fieldsOf = (value: unknown): Fields => Object(value) as Fields;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');

function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const partsOf = (content: unknown): unknown[] => (typeof content === 'string' ? [{ text: content }] : listOf(content));

function textBlock(part: unknown): { type: 'text'; text: string } {
  const { type, text, refusal } = fieldsOf(part);
  const words = text ?? refusal;
  return { type: 'text', text: typeof words === 'string' ? words : `[${stringOf(type).replaceAll('_', ' ')}]` };
}

/** A part of a message, or an item of the Responses API that is no message. */
function blocksOf(part: unknown): Block[] {
  const { type, name, input, arguments: args, content, output, is_error } = fieldsOf(part);
  const kind = stringOf(type);
  if (/^(tool_use|.*_call)$/.test(kind)) {
    const given = typeof input === 'string' ? { input } : (input ?? parsed(args) ?? {});
    return [{ type: 'tool_call', id: '', name: stringOf(name) || kind, input: given }];
  }
  if (/^(tool_result|.*_call_output)$/.test(kind)) {
    const result = partsOf(content ?? output).map(textBlock);
    return [{ type: 'tool_result', call_id: '', content: result, is_error: is_error === true }];
  }
  if (!/thinking$|^reasoning$/.test(kind)) return [textBlock(part)];
  const thinking = { type: 'opaque', provider: '', block: part } as const;
  return thinkingOf([thinking]) ? [thinking] : [];
}

function messageOf(item: Fields): ReadableRequest['messages'][number] {
  const { type = 'message', role, content } = item;
  const blocks = (stringOf(type).endsWith('message') ? partsOf(content) : [item]).flatMap(blocksOf);
  if (role === 'system' || role === 'developer') return { role: 'system', blocks };
  return { role: role === 'assistant' || /^reasoning$|_call$/.test(stringOf(type)) ? 'assistant' : 'user', blocks };
}

const toolsOf = (tools: unknown): ReadableRequest['tools'] =>
  listOf(tools).flatMap((tool) => {
    const { type, name, description, input_schema, parameters, format, tools: inner } = fieldsOf(tool);
    if (inner) return toolsOf(inner);
    const schema = input_schema ?? parameters ?? format ?? {};
    return { name: stringOf(name ?? type), description: stringOf(description), input_schema: schema };
  });

/** Items in a row from one side are one message, and instructions before the first message are the system prompt. */
export function readableRequest({ fields, items }: Pieces): ReadableRequest {
  const field = (name: string): unknown => parsed(fields.get(name));
  const all = items.map((item) => fieldsOf(parsed(item)));
  const isTools = ({ type }: Fields): boolean => type === 'additional_tools';
  const messages: { role: 'user' | 'assistant' | 'system'; blocks: Block[] }[] = [
    { role: 'system', blocks: partsOf(field('system') ?? field('instructions')).map(textBlock) },
  ];
  for (const { role, blocks } of all.filter((item) => !isTools(item)).map(messageOf)) {
    const last = messages.at(-1);
    if (last?.role === role) last.blocks.push(...blocks);
    else messages.push({ role, blocks: [...blocks] });
  }
  return {
    model: stringOf(field('model')),
    system: textOf(messages[0]?.blocks.filter((block) => block.type === 'text') ?? []),
    tools: [field('tools'), ...all.filter(isTools).map(({ tools }) => tools)].flatMap(toolsOf),
    messages: messages.slice(1),
  };
}
