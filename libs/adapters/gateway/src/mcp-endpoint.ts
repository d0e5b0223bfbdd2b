import { OUR_MCP_SERVER, type RawCall, type ToolDefinition, type ToolResult } from '@zombie/contracts';
import { z } from 'zod';

// A server that keeps no session and only has tools, which is three methods of JSON-RPC.

export interface McpTools {
  definitions: readonly ToolDefinition[];
  call(call: RawCall): Promise<ToolResult & { pictures?: { media_type: string; data: string }[] }>;
}

const VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26'];

const Message = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string(),
  params: z
    .object({ protocolVersion: z.string(), name: z.string().max(200), arguments: z.unknown() })
    .partial()
    .default({}),
});

async function resultOf({ method, params }: z.infer<typeof Message>, tools: McpTools): Promise<object | undefined> {
  switch (method) {
    case 'initialize':
      return {
        protocolVersion: VERSIONS.find((each) => each === params.protocolVersion) ?? VERSIONS[0],
        capabilities: { tools: {} },
        serverInfo: { name: OUR_MCP_SERVER, version: '1' },
      };
    case 'ping':
      return {};
    case 'tools/list':
      return { tools: tools.definitions.map(({ input_schema, ...rest }) => ({ ...rest, inputSchema: input_schema })) };
    case 'tools/call': {
      const {
        text,
        is_error,
        pictures = [],
      } = await tools.call({ name: params.name ?? '', input: params.arguments ?? {} });
      const images = pictures.map(({ media_type, data }) => ({ type: 'image', mimeType: media_type, data }));
      return { content: [{ type: 'text', text }, ...images], isError: is_error };
    }
    default:
      return undefined;
  }
}

function messageIn(body: Buffer): z.infer<typeof Message> | undefined {
  try {
    return Message.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}

/** The answer to one POST of Streamable HTTP. A notification has none. */
export async function serveMcp(body: Buffer, tools: McpTools): Promise<object | undefined> {
  const message = messageIn(body);
  if (!message) return { jsonrpc: '2.0', id: null, error: { code: -32600, message: 'That is no JSON-RPC request.' } };
  if (message.id === undefined) return undefined;
  const result = await resultOf(message, tools);
  const outcome = result ? { result } : { error: { code: -32601, message: 'There is no such method.' } };
  return { jsonrpc: '2.0', id: message.id, ...outcome };
}
