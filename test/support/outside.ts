import { delimiter } from 'node:path';
import type { Script } from '@zombie/scripted-model';
import { beforeAll } from 'vitest';
import { calls, ensureAgents, type AgentName } from './agents';
import { Installation } from './installation';

let folders: Awaited<ReturnType<typeof ensureAgents>>;
beforeAll(async () => void (folders = await ensureAgents()), 600_000);

export const BOTH = (['claude-code', 'codex'] as const).map((agent) => ({ agent, ...calls[agent] }));

/** An installation with the pinned program first on PATH, and a scripted model of the API that it speaks. */
export async function withAgent(agent: AgentName, script: Script, zr = new Installation()) {
  zr.env.PATH = [...folders[agent], zr.env.PATH].join(delimiter);
  return { zr, model: await (agent === 'codex' ? zr.openAiModel(script) : zr.model(script)) };
}
