import { join } from 'node:path';
import { BadInput, DEFAULT_TOOL_WINDOW, type DeclaredTrigger, type Profile } from '@zombie/contracts';
import type { z } from 'zod';
import { toRepoSettings } from './build-settings';
import { isForge, kindOf, toForgeTrigger } from './forge-trigger';
import { attempt } from './problems';
import { openSkillFile, SkillSettings } from './skill-file';
import { offeredName, toolsCovered, toolsOf } from './tools';
import { parseTriggerFile, type TriggerSettings } from './trigger-file';

/** The text of SKILL.md and TRIGGER.md. */
export interface BundleFiles {
  skill: string;
  trigger: string;
}

export interface Bundle {
  profile: Profile;
  description: string;
  /** SKILL.md's other keys. Their scalars are text, as typed. */
  metadata: Record<string, unknown>;
  triggers: DeclaredTrigger[];
  /** Where the code comes from. How it is built and delivered is in the profile. */
  repo?: { url?: string; base?: string };
}

const serversOf = ({ mcp, tools }: TriggerSettings): Profile['mcp'] =>
  mcp &&
  Object.fromEntries(Object.entries(mcp).map(([name, server]) => [name, { ...server, tools: toolsOf(name, tools) }]));

function assemble(skill: z.infer<typeof SkillSettings>, instructions: string, settings: TriggerSettings): Bundle {
  const { name, description, version, model, ...metadata } = skill;
  const { url, base, package: folder, setup, env, services, forge: named, ...delivery } = settings.repo ?? {};
  const written = settings.triggers ?? settings.trigger ?? [];
  const triggers = written.map((each) => (isForge(each) ? toForgeTrigger(each, name, { url }) : each));
  const forge = written.find(isForge)?.type ?? named;
  const watched = triggers.find((each) => each.type === 'forge')?.repos[0];
  const { context, sandbox, gate_loop } = settings;
  return {
    profile: {
      name,
      version,
      instructions,
      agent: settings.agent?.name === 'builtin' ? undefined : settings.agent,
      model: settings.model || model || undefined,
      fallback_model: settings.fallback_model || undefined,
      effort: settings.effort,
      concurrency: settings.concurrency ?? 1,
      tools: [...new Set(settings.tools.map(offeredName))],
      credentials: [...new Set(settings.credentials)],
      allow: settings.network?.allow ?? [],
      budget: settings.budget,
      timeout_ms: settings.timeout,
      context: {
        tool_window: context?.tool_window || DEFAULT_TOOL_WINDOW,
        ...(context?.tool_window ? { tool_window_is_set: true } : {}),
        memory_checkpoint_every: context?.memory_checkpoint_every ?? 5,
        stage_chunk_threshold: context?.stage_chunk_threshold ?? 0.75,
        context_cap_tokens: context?.context_cap_tokens ?? 0,
      },
      repo: { ...toRepoSettings({ setup, env, services, sandbox, gate_loop }), package: folder },
      review: gate_loop?.review,
      delivery: {
        ...delivery,
        ...(forge && { forge: kindOf(forge) }),
        ...(watched && { pull_request: delivery.pull_request ?? true }),
      },
      approvals: settings.approvals?.flatMap(({ tool: named, method, timeout }) =>
        toolsCovered(named, settings.tools).map((tool) => ({ tool, method, timeout_ms: timeout })),
      ),
      mcp: serversOf(settings),
      notify: settings.notify,
    },
    description,
    metadata,
    triggers,
    repo: (settings.repo ?? watched) ? { url: url ?? watched, base } : undefined,
  };
}

/** A file that could not be read comes as its error, which is reported together with the other file's problems. */
export function parseFiles(skillText: string | BadInput, triggerText: string | BadInput, dir: string): Bundle {
  const opened =
    skillText instanceof BadInput ? skillText : attempt(() => openSkillFile(skillText, join(dir, 'SKILL.md')));
  const skill = opened instanceof BadInput ? opened : attempt(() => opened.document.read(SkillSettings));
  const name = opened instanceof BadInput ? undefined : opened.document.peek('name');
  const settings =
    triggerText instanceof BadInput
      ? triggerText
      : attempt(() => parseTriggerFile(triggerText, join(dir, 'TRIGGER.md'), name));

  if (opened instanceof BadInput || skill instanceof BadInput || settings instanceof BadInput) {
    const errors = [skill, settings].filter((result) => result instanceof BadInput);
    throw new BadInput(errors.map((error) => error.message).join('\n'));
  }
  return assemble(skill, opened.instructions, settings);
}

/** Throws a BadInput that lists every problem. `dir` only prefixes the file names in it. */
export const parseBundle = (files: BundleFiles, dir = ''): Bundle => parseFiles(files.skill, files.trigger, dir);
