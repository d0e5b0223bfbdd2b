import {
  cronToolInputs,
  isMcpTool,
  isSafeMethod,
  memoryToolInputs,
  networkToolInputs,
  oneLine,
  sandboxToolInputs,
  type McpCall,
  type Profile,
  type RunRequest,
  type ToolCall,
  type ToolDefinition,
} from '@zombie/contracts';
import { z } from 'zod';

const inputs = {
  ...sandboxToolInputs,
  run_gate: z.strictObject({ gate: z.string() }),
  read_output: z.strictObject({ id: z.string(), offset: z.int().min(0).optional() }),
  stage_checkpoint: z.strictObject({ summary: z.string().min(1) }),
  ...memoryToolInputs,
  ...networkToolInputs,
  ...cronToolInputs,
};

export type ToolName = keyof typeof inputs;
export type KnownCall =
  { [Name in ToolName]: { name: Name; input: z.infer<(typeof inputs)[Name]> } }[ToolName] | McpCall;
/** `run_gate` is a step of the gate loop's kind. */
export type PlainCall = Exclude<KnownCall, { name: 'run_gate' }>;

// Every request carries these, and a small context cap has to fit them, so they are brief.
const descriptions: Record<ToolName, string> = {
  read_file: 'Read a text file. offset is the first line, from 1; limit is a number of lines.',
  write_file: 'Create or replace a file.',
  edit_file: 'Replace the one occurrence of old in a file with new.',
  shell: 'Run a shell command in /repo. Only files persist between calls. Default timeout: 120 s.',
  run_gate: 'Run one gate on your current work. Spends no repair.',
  read_output: 'Read on in a text that was cut, from a byte offset.',
  stage_checkpoint: 'End this conversation and go on in a fresh one that gets the task and your summary.',
  memory_store:
    'Store a note. Kept: core (default) until forgotten, daily 72 h, conversation for this run, workspace for all agents.',
  memory_recall: 'Read a note.',
  memory_list: 'List notes. since is an ISO date.',
  memory_forget: 'Delete a note.',
  http_request:
    'Send an HTTP request. Write a credential as ${secrets.NAME.FIELD}: it is filled in on the way out, and Basic user:password is base64-encoded. A body that is not a string is sent as JSON.',
  web_fetch: 'Get a web page as text.',
  cron_add:
    'Schedule a later run of yourself with command as its task: repeating by a five-field cron expression (timezone: IANA, default UTC), or once after a delay such as 30m.',
  cron_list: 'List your schedules.',
  cron_remove: 'Remove a schedule that you added.',
};

const ALWAYS_THERE: readonly string[] = ['read_output', 'stage_checkpoint', ...Object.keys(memoryToolInputs)];
const isToolName = (name: string): name is ToolName => Object.hasOwn(inputs, name);

function definitionOf(name: ToolName): ToolDefinition {
  const { properties, required } = z.toJSONSchema(inputs[name], {
    // Bounds cost tokens on every request. A call that breaks one is told so.
    override: ({ jsonSchema }) => {
      for (const key of ['minimum', 'maximum', 'exclusiveMinimum', 'minLength', 'maxLength', 'propertyNames'])
        delete jsonSchema[key];
    },
  });
  return {
    name,
    description: descriptions[name],
    input_schema: { type: 'object', properties, ...(required && { required }) },
  };
}

const definitions = new Map<ToolName, ToolDefinition>();

function knownDefinition(name: ToolName): ToolDefinition {
  const definition = definitions.get(name) ?? definitionOf(name);
  definitions.set(name, definition);
  return definition;
}

export const toolsFor = (profile: Profile): ToolDefinition[] =>
  Object.keys(inputs)
    .filter(isToolName)
    .filter((name) => ALWAYS_THERE.includes(name) || profile.tools.includes(name))
    .map(knownDefinition);

const McpInput = z.record(z.string(), z.unknown());

/** Checks what the model wrote. A problem is worded for the model. */
export function readCall({ name, input }: ToolCall): { call?: KnownCall; problem?: string } {
  if (!isToolName(name) && !isMcpTool(name))
    return { problem: `There is no tool ${JSON.stringify(oneLine(name, 80))}.` };
  const parsed = (isToolName(name) ? inputs[name] : McpInput).safeParse(input);
  if (parsed.success) return { call: { name, input: parsed.data } as KnownCall };
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'input'}: ${message}`);
  return { problem: `Not run. ${oneLine(issues.join('; '), 300)}` };
}

export const isMcpCall = (call: KnownCall): call is McpCall => isMcpTool(call.name);

/**
 * A request that may change something at its server, and so must never be sent twice. An MCP server's word that a tool
 * only reads is a hint, which the protocol says not to rely on.
 */
export const isUnsafeRequest = (call: KnownCall): boolean =>
  isMcpCall(call) || (call.name === 'http_request' && !isSafeMethod(call.input.method));

export const hasOutsideEffect = (call: KnownCall): boolean =>
  isUnsafeRequest(call) || call.name === 'cron_add' || call.name === 'cron_remove';

/** It reads the runtime's own store, so nobody could tell if it ran twice. */
export const onlyReadsStore = ({ name }: KnownCall): boolean =>
  name === 'memory_recall' || name === 'memory_list' || name === 'read_output';

export const needsSandbox = (call: KnownCall): boolean => Object.hasOwn(sandboxToolInputs, call.name);

/** Without a repo or a tool that asks for a folder, no gate-runner ever hears of a run. */
export const mayUseSandbox = ({ source, profile, fork }: RunRequest): boolean =>
  source.kind !== 'scratch' ||
  Boolean(fork) ||
  profile.tools.some((name) => name === 'run_gate' || Object.hasOwn(sandboxToolInputs, name));

const AnyInput = McpInput.catch({});

/** The part of a call's input that tells a reader most about it. */
export function gistOf(call: ToolCall, length: number): string {
  const input = AnyInput.parse(call.input);
  if (isMcpTool(call.name)) return oneLine(`${call.name} ${JSON.stringify(input)}`, length);
  const gist = ['url', 'command', 'path', 'gate', 'key', 'id']
    .map((key) => input[key])
    .find((each) => typeof each === 'string');
  return oneLine(`${call.name} ${typeof input.method === 'string' ? input.method : ''} ${gist ?? ''}`, length);
}
