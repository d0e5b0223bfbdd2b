import { z } from 'zod';

const Method = z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']);

/** A request with such a method changes nothing at its server. */
export const isSafeMethod = (method = 'GET'): boolean => ['GET', 'HEAD', 'OPTIONS'].includes(method);

/** The inputs of the tools that reach the network, as the model writes them. */
export const networkToolInputs = {
  http_request: z.strictObject({
    url: z.string().min(1),
    method: z.preprocess((value) => (typeof value === 'string' ? value.toUpperCase() : value), Method).optional(),
    headers: z.record(z.string(), z.string()).optional(),
    /** Anything but text is sent as JSON. */
    body: z.unknown().optional(),
  }),
  web_fetch: z.strictObject({ url: z.string().min(1) }),
};

export type NetworkCall = {
  [Name in keyof typeof networkToolInputs]: { name: Name; input: z.infer<(typeof networkToolInputs)[Name]> };
}[keyof typeof networkToolInputs];

/** A tool of an MCP server is offered as `<server>__<tool>`. No built-in tool has such a name. */
export type McpToolName = `${string}__${string}`;
export const isMcpTool = (name: string): name is McpToolName => name.includes('__');

/** Only the server knows what is a good input. */
export interface McpCall {
  name: McpToolName;
  input: Record<string, unknown>;
}

export const cronToolInputs = {
  cron_add: z.strictObject({
    expression: z.string().max(200).optional(),
    delay: z.string().max(200).optional(),
    timezone: z.string().max(200).optional(),
    command: z.string().min(1).max(4000),
  }),
  cron_list: z.strictObject({}),
  cron_remove: z.strictObject({ id: z.string().max(200) }),
};

export const CronCall = z.discriminatedUnion('name', [
  z.object({ name: z.literal('cron_add'), input: cronToolInputs.cron_add }),
  z.object({ name: z.literal('cron_list'), input: cronToolInputs.cron_list }),
  z.object({ name: z.literal('cron_remove'), input: cronToolInputs.cron_remove }),
]);
export type CronCall = z.infer<typeof CronCall>;

export const ToolResult = z.object({ text: z.string(), is_error: z.boolean() });
export type ToolResult = z.infer<typeof ToolResult>;
