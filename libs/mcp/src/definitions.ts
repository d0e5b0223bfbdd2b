import { byteLength, oneLine, visibleText, type McpServer, type ToolDefinition } from '@zombie/contracts';
import type { Mask } from '@zombie/vault';
import { z } from 'zod';
import { Unavailable } from './problems';
import type { ServedTool } from './tool-list';

const DEFINITION_BYTES = 64 * 1024;
const DEFINITION_DEPTH = 64;
/** Providers refuse these at the top of a schema, and names of properties that are not plain. */
const NOT_AT_TOP = ['oneOf', 'anyOf', 'allOf', 'not', 'enum', '$ref'];
const PLAIN_NAME = /^[\w.-]{1,64}$/;

const Shape = z.looseObject({
  properties: z.record(z.string(), z.unknown()).catch({}),
  required: z.array(z.string()).catch([]),
});

const isDeeper = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((each) => isDeeper(each, levels - 1)));

/** What a provider would refuse in a schema moves to the description, where the model still reads it. */
function fitted({ description, inputSchema }: ServedTool): Omit<ToolDefinition, 'name'> {
  const { properties, required, ...rest } = Shape.parse(inputSchema);
  const isPlain = (name: string): boolean => PLAIN_NAME.test(name);
  const odd = Object.entries(properties).filter(([name]) => !isPlain(name));
  const moved = Object.entries(rest).filter(([key]) => NOT_AT_TOP.includes(key));
  if (odd.length > 0) moved.push(['properties', Object.fromEntries(odd)]);
  if (!required.every(isPlain)) moved.push(['required', required]);
  const dropped = ['$schema', ...NOT_AT_TOP, ...(moved.length > 0 ? ['additionalProperties'] : [])];
  const note = moved.length > 0 ? `\n\nThe input must also fit: ${JSON.stringify(Object.fromEntries(moved))}` : '';
  return {
    description: visibleText(description + note).trim(),
    input_schema: {
      ...Object.fromEntries(Object.entries(rest).filter(([key]) => !dropped.includes(key))),
      type: 'object',
      properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isPlain(name))),
      ...(required.some(isPlain) && { required: required.filter(isPlain) }),
    },
  };
}

/** The definitions of the tools that the profile lists, in its order. Throws an Unavailable. */
export function definitionsOf(
  server: string,
  { tools }: McpServer,
  served: readonly ServedTool[],
  mask: Mask,
): ToolDefinition[] {
  return Object.entries(tools).map(([name, own]) => {
    const unfit = (why: string): Unavailable => new Unavailable(`The MCP server "${server}" ${why}`);
    const tool = served.find((each) => each.name === own);
    if (!tool) {
      const names = oneLine(mask(served.map((each) => each.name).join(', ')), 1500) || 'none';
      throw unfit(`has no tool "${own}". Mend "tools" in TRIGGER.md. Its tools: ${names}.`);
    }
    if (tool.execution?.taskSupport === 'required') {
      throw unfit(`runs "${own}" only as a task, which this runtime cannot ask for. Take it out of "tools".`);
    }
    const text = JSON.stringify(tool);
    if (byteLength(text) > DEFINITION_BYTES || isDeeper(tool.inputSchema, DEFINITION_DEPTH)) {
      throw unfit(
        `describes "${own}" in over ${DEFINITION_BYTES / 1024} KiB or ${DEFINITION_DEPTH} levels. Take it out of "tools".`,
      );
    }
    return { name, ...fitted(JSON.parse(mask(text)) as ServedTool) };
  });
}
