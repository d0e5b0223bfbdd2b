import type { Profile, RunRequest, ToolDefinition } from '@zombie/contracts';
import { z } from 'zod';
import { TOOL_NAMES, toolNamed, tools, type ToolName } from './tools';

function definitionOf(name: ToolName): ToolDefinition {
  const { description, input } = toolNamed(name);
  const { properties, required } = z.toJSONSchema(input, {
    // Bounds and descriptions cost tokens on every request. `readCall` deals with a call that breaks one.
    override: ({ jsonSchema }) => {
      for (const key of [
        'description',
        'minimum',
        'maximum',
        'exclusiveMinimum',
        'minLength',
        'maxLength',
        'maxItems',
        'propertyNames',
      ])
        delete jsonSchema[key];
    },
  });
  return { name, description, input_schema: { type: 'object', properties, ...(required && { required }) } };
}

const definitions: Partial<Record<ToolName, ToolDefinition>> = {};

export const definitionsOf = (names: readonly ToolName[]): ToolDefinition[] =>
  names.map((name) => (definitions[name] ??= definitionOf(name)));

/** The tools that only look at the repo. */
export const readingTools = (): ToolName[] =>
  TOOL_NAMES.filter((name) => tools[name].runsIn === 'sandbox' && tools[name].onlyReads && tools[name].offered);

/** The built-in tools of a profile, as a model is shown them. */
export const toolsFor = (profile: Profile): ToolDefinition[] =>
  definitionsOf(TOOL_NAMES.filter((name) => tools[name].offered === 'always' || profile.tools.includes(name)));

/** Without a repo or a tool that asks for a folder, no gate-runner ever hears of a run. */
export const mayUseSandbox = ({ source, profile, fork }: RunRequest): boolean =>
  source.kind !== 'scratch' ||
  Boolean(fork ?? profile.agent) ||
  profile.tools.some((name) => ['sandbox', 'gates'].includes(toolNamed(name)?.runsIn ?? ''));
