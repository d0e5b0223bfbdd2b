import { Arguments, resultBlock, textBlocks } from '../chat/request';
import { MAX_OUTPUT_TOKENS, type Block, type MessagesRequest, type RequestMessage } from '../request';
import { isLoneReasoning, type Item, type ResponsesRequest, type Tool } from './request';

/** Tools that are in no namespace are in this one. */
const qualified = (name: string, namespace = 'functions'): string =>
  namespace === 'functions' ? name : `${namespace}.${name}`;

function neutralTools(tools: readonly Tool[], namespace?: string): MessagesRequest['tools'] {
  return tools.flatMap((tool) => {
    if (tool.type === 'namespace') return neutralTools(tool.tools, tool.name);
    const name = tool.type === 'tool_search' ? tool.type : qualified(tool.name, namespace);
    const input_schema = tool.type === 'custom' ? { type: 'string' } : tool.parameters;
    return [{ name, description: tool.description, input_schema }];
  });
}

const calling = (id: string, name: string, input: Record<string, unknown>): RequestMessage => ({
  role: 'assistant',
  content: [{ type: 'tool_use', id, name, input }],
});

type Content = Extract<Block, { type: 'tool_result' }>['content'];

const answering = (id: string, output: string | Content): RequestMessage => ({
  role: 'user',
  content: [typeof output === 'string' ? resultBlock(id, output) : { ...resultBlock(id, ''), content: output }],
});

function neutralMessage(item: Item): RequestMessage {
  switch (item.type) {
    case 'reasoning': {
      const thinking = item.summary.map(({ text }) => text).join('');
      return { role: 'assistant', content: [{ type: 'thinking', thinking, signature: '' }] };
    }
    case 'function_call':
      return calling(
        item.call_id,
        qualified(item.name, item.namespace),
        Arguments.safeParse(item.arguments).success ? (JSON.parse(item.arguments) as Record<string, unknown>) : {},
      );
    case 'custom_tool_call':
      return calling(item.call_id, qualified(item.name, item.namespace), { input: item.input });
    case 'tool_search_call':
      return calling(item.call_id, 'tool_search', item.arguments);
    case 'function_call_output':
    case 'custom_tool_call_output':
      return answering(item.call_id, item.output);
    case 'tool_search_output':
      return answering(
        item.call_id,
        neutralTools(item.tools).map(({ name }) => ({ type: 'tool_reference', tool_name: name })),
      );
    case 'additional_tools':
      return { role: 'system', content: [] };
    case 'agent_message':
      return { role: 'user', content: item.content };
    case 'message': {
      const { role, content } = item;
      if (role === 'user') return { role, content: typeof content === 'string' ? textBlocks(content) : content };
      if (role === 'developer')
        return { role: 'system', content: typeof content === 'string' ? textBlocks(content) : content };
      return {
        role,
        content: textBlocks(typeof content === 'string' ? content : content.map(({ text }) => text).join('')),
      };
    }
  }
}

/** In the form of the Messages API, so that one script serves all three. */
export function neutralRequest(request: ResponsesRequest): MessagesRequest {
  const { model, max_output_tokens = MAX_OUTPUT_TOKENS, stream, instructions = '', tools = [], input } = request;
  const system = textBlocks(instructions);
  const messages: RequestMessage[] = [];
  for (const message of input.filter((...each) => !isLoneReasoning(...each)).map(neutralMessage)) {
    const last = messages.at(-1);
    // All that comes before the first reply is the system prompt and the opening.
    const isOpening = messages.length <= 1;
    if (isOpening && message.role === 'system')
      system.push(...message.content.filter((block) => block.type === 'text'));
    else if (isOpening && last?.role === 'user' && message.role === 'user') last.content.push(...message.content);
    else if (last?.role === 'assistant' && message.role === 'assistant') last.content.push(...message.content);
    else messages.push(message);
  }
  return {
    model,
    max_tokens: max_output_tokens,
    stream,
    system,
    tools: neutralTools([...tools, ...input.flatMap((item) => ('tools' in item ? item.tools : []))]),
    messages,
    cache_control: { type: 'ephemeral' },
  };
}
