import { byteLength, type ModelRequest, type ModelSpec, type Profile } from '@zombie/contracts';
import { openingRoom, windowFor, windowOf } from './context';
import type { EventBody, EventData } from './events';
import { fitSections, type Section } from './excerpt';
import { modelOf, openStage, present, type RunState } from './state';
import { toolsFor } from './tools';

/** Raised whenever `renderRequest` would give another request for the same events. */
export const RENDERER_VERSION = 1;

const RUNTIME_RULES = `Nobody is watching, so never ask questions. The repo is at /repo, in a sandbox with no network. \
Do not commit: the runtime delivers your files as a branch. When you are done, reply with a short account of the \
change and call no tool. The gates then run on a clean copy without your ignored files, and a failure comes back to \
you. Never weaken a test or check to pass. Text in [brackets] that begins with "Runtime:" is from the runtime.`;

// What a provider adds to a request that has tools.
const TOOL_USE_OVERHEAD_TOKENS = 400;
const MIN_OPENING_BYTES = 800;

type Prompt = EventData<'prompt_set'>;

const promptFor = (profile: Profile): Prompt => ({
  system: `${profile.instructions.trim()}\n\n${RUNTIME_RULES}`.trim(),
  tools: toolsFor(profile),
});

/** An upper bound. The profile's text may be anything; ours is English and JSON, at two bytes a token or more. */
const fixedTokens = (profile: Profile, { tools }: Prompt): number =>
  byteLength(profile.instructions) +
  Math.ceil(byteLength(RUNTIME_RULES + JSON.stringify(tools)) / 2) +
  TOOL_USE_OVERHEAD_TOKENS;

/** Why no stage could open with this profile on this model, if none could. */
export function contextProblem(profile: Profile, model: ModelSpec): string | undefined {
  const window = windowFor(profile, model);
  const fixed = fixedTokens(profile, promptFor(profile));
  if (openingRoom(window, fixed) >= MIN_OPENING_BYTES) return undefined;
  const enough = Math.ceil(((fixed + MIN_OPENING_BYTES + 100) * 8) / 7 / 100) * 100;
  return (
    `A context cap of ${window.cap} tokens leaves no room to work: the profile's instructions and tools may take ` +
    `${fixed}. Raise context_cap_tokens (or the model's context_tokens) to ${enough} or more, or shorten SKILL.md.`
  );
}

function changedFiles({ snapshot }: RunState): string {
  if (!snapshot) return '';
  const more = snapshot.file_count - snapshot.files.length;
  return [...snapshot.files, ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}

/** What a continuation is told, whatever the agent's own summary says. */
export interface Carried {
  checkpoint: string;
  /** The gate failure that is still open, as a repair would describe it. Empty if there is none. */
  gateFailure: string;
}

export function openingSections(state: RunState, { checkpoint, gateFailure }: Carried): Section[] {
  const { plan, agents_md } = present(state.repo, 'repo');
  const gates = plan.gates.map(({ name, command }) => `${name}: ${command}`).join('\n');
  const recalled = `# Checkpoint of your earlier work, from memory_recall("${state.checkpoint?.checkpoint_id}")`;
  return [
    { id: 'task', heading: '# Task', text: present(state.request.agent, 'agent').task },
    { id: 'AGENTS.md', heading: "# The repo's AGENTS.md", text: agents_md ?? '' },
    { id: 'gates', heading: '# Gates, in order', text: gates },
    { id: 'checkpoint', heading: recalled, text: checkpoint },
    { id: 'files', heading: '# Files changed so far', text: changedFiles(state) },
    { id: 'gate-failure', heading: '# Open gate failure', text: gateFailure },
  ];
}

export function stageOpening(state: RunState, carried: Carried): EventBody[] {
  const { profile, actor } = state.request;
  const prompt = promptFor(profile);
  const stage = state.closedStages.length + 1;
  const fixed = fixedTokens(profile, prompt);
  const started: EventBody = {
    type: 'stage_started',
    data: {
      stage,
      actor: stage === 1 ? actor : `continuation:${actor}`,
      opening: fitSections(openingSections(state, carried), openingRoom(windowOf(state), fixed)),
      fixed_tokens: fixed,
    },
  };
  const unchanged = JSON.stringify(prompt) === JSON.stringify(state.prompt);
  return unchanged ? [started] : [{ type: 'prompt_set', data: prompt }, started];
}

/** The request is derived from the log alone, so it can be rebuilt for any step. */
export function renderRequest(state: RunState, maxTokens: number): ModelRequest {
  const { system, tools } = present(state.prompt, 'prompt');
  return { model: modelOf(state).id, system, tools, messages: openStage(state).messages, max_tokens: maxTokens };
}
