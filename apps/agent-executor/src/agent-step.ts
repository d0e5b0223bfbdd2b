import { knownProgram, programOf } from '@zombie/agents';
import type { EventBody } from '@zombie/log';
import { present, resumeCommand, workspaceOf } from '@zombie/run';
import { job, type StepContext } from './step-context';

export async function prepareAgent(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const { agent } = state.request.profile;
  const { name, program } = present(agent && programOf(agent), 'outside agent');
  const input = { workspace: workspaceOf(state), program, held_by: state.workspace.sandbox?.checkout };
  const found = await job(context, 'agent', state.outside.preparations + 1, input);
  if (!('refusal' in found)) return [{ type: 'agent_prepared', data: found }];
  const how = knownProgram(name)?.install;
  const fix = `Install ${name} there${how ? `, as with "${how}"` : ''}. Then ${resumeCommand(state.request)} goes on.`;
  return [{ type: 'run_refused', data: { ...found.refusal, message: `${found.refusal.message} ${fix}` } }];
}
