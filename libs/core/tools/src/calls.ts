import { oneLine, type Profile, type RawCall } from '@zombie/contracts';
import { z } from 'zod';
import { scriptGist } from './script-gist';
import type { EffectKind, ToolLocation } from './tool';
import { isMcpTool, toolNamed, type McpToolName, type ToolName, type tools } from './tools';

export type ToolInput<Name extends ToolName> = z.infer<(typeof tools)[Name]['input']>;

type NameIn<Where extends ToolLocation> = {
  [Name in ToolName]: (typeof tools)[Name]['runsIn'] extends Where ? Name : never;
}[ToolName];

/** A call with a valid input, of a tool that runs in that place. */
export type CallIn<Where extends ToolLocation> =
  | { [Name in NameIn<Where>]: { name: Name; input: ToolInput<Name> } }[NameIn<Where>]
  | ('mcp' extends Where ? { name: McpToolName; input: Record<string, unknown> } : never);

export type KnownCall = CallIn<ToolLocation>;
export type SandboxCall = CallIn<'sandbox'>;
export type MemoryCall = CallIn<'memory'>;
export type NetworkCall = CallIn<'network'>;
export type CronCall = CallIn<'scheduler'>;
export type McpCall = CallIn<'mcp'>;

const AnyInput = z.record(z.string(), z.unknown()).catch({});

function unquoted(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/**
 * Many models write null or "" for a field that they do not need, and put a number or a list in quotes.
 * They are shown no bounds, so a number past one means the most there is.
 */
function asMeant(input: unknown, issues: readonly z.core.$ZodIssue[]): unknown {
  if (issues.some(({ path }) => path.length === 0)) return input;
  const fields = Object.entries(AnyInput.parse(input)).flatMap(([key, value]) => {
    const issue = issues.find(({ path }) => path.length === 1 && path[0] === key);
    if (issue && (value === null || value === '')) return [];
    if (issue?.code === 'too_big' && typeof value === 'number') return [[key, issue.maximum] as const];
    return [[key, issue?.code === 'invalid_type' ? unquoted(value) : value] as const];
  });
  return Object.fromEntries(fields);
}

/** Checks what the model wrote. A problem is worded for the model. */
export function readCall({ name, input }: RawCall): { call?: KnownCall; problem?: string } {
  const schema = toolNamed(name)?.input;
  if (!schema) return { problem: `There is no tool ${JSON.stringify(oneLine(name, 80))}.` };
  const parsed = schema.safeParse(input);
  if (parsed.success) return { call: { name, input: parsed.data } as KnownCall };
  const meant = schema.safeParse(asMeant(input, parsed.error.issues));
  if (meant.success) return { call: { name, input: meant.data } as KnownCall };
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'input'}: ${message}`);
  const hasOddKey =
    schema instanceof z.ZodObject && parsed.error.issues.some(({ code }) => code === 'unrecognized_keys');
  const keys = hasOddKey ? `. ${name} takes: ${Object.keys(schema.shape).join(', ') || 'nothing'}.` : '';
  return { problem: `Not run. ${oneLine(issues.join('; '), 300)}${keys}` };
}

export const runsIn = <Where extends ToolLocation>(place: Where, call: KnownCall): call is KnownCall & CallIn<Where> =>
  toolNamed(call.name).runsIn === place;

/** For the service that is sent a call. */
export function parseCallIn<Where extends ToolLocation>(place: Where, raw: RawCall): CallIn<Where> {
  const { call, problem } = readCall(raw);
  if (call && runsIn(place, call)) return call as unknown as CallIn<Where>;
  throw new Error(problem ?? `The tool ${raw.name} does not run in the ${place}.`);
}

export const effectOf = ({ name, input }: KnownCall, profile: Profile): EffectKind | undefined =>
  toolNamed(name).effect?.(input, profile);

export const isRepeatable = ({ name, input }: KnownCall): boolean => toolNamed(name).isRepeatable?.(input) ?? true;

/** It may leave what no snapshot has, so later calls need the same sandbox, or must be told of its loss. */
export const reliesOnSandbox = ({ name, input }: SandboxCall): boolean =>
  name === 'shell' || (name === 'write_file' && input.path.startsWith('/tmp/'));

/** It looks something up in the runtime's own store. Nobody could tell if it ran twice, and a miss is an answer. */
export function isLookup({ name }: KnownCall): boolean {
  const { onlyReads, runsIn } = toolNamed(name);
  return onlyReads === true && (runsIn === 'memory' || runsIn === 'executor');
}

const sortKeys = (_key: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The same text for the same call, however the model ordered its keys. */
export const callText = ({ name, input }: KnownCall): string => `${name} ${JSON.stringify(input, sortKeys)}`;

/** The part of a call's input that tells a reader most about it. */
export function gistOf(call: RawCall, length: number): string {
  const input = AnyInput.parse(call.input);
  if (isMcpTool(call.name)) return oneLine(`${call.name} ${JSON.stringify(input)}`, length);
  const gist = [
    'url',
    'command',
    'cmd',
    'script',
    'pattern',
    'path',
    'file_path',
    'gate',
    'key',
    'id',
    'task',
    'task_name',
    'verdict',
    'outcome',
    'description',
  ]
    .map((key) => (key === 'script' && typeof input.script === 'string' ? scriptGist(input.script) : input[key]))
    .find((each) => typeof each === 'string');
  return oneLine(`${call.name} ${typeof input.method === 'string' ? input.method : ''} ${gist ?? ''}`, length);
}
