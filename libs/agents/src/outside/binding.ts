import type { ModelSpec, Profile } from '@zombie/contracts';
import { toolNamed } from '@zombie/tools';
import { API_MODELS, KNOWN_PROGRAMS, programOf, servesModel } from './programs';

/** The model for a profile that names none: the installation's, unless its outside agent could not speak to that. */
export function defaultModelFor({ agent }: Profile, usual: string): string {
  const api = agent && programOf(agent)?.api;
  return !api || servesModel(api, usual) ? usual : API_MODELS[api].usual;
}

/** Why the profile's outside agent cannot take this run, if it cannot. */
export function agentProblem({ agent, approvals = [] }: Profile, model: Pick<ModelSpec, 'id'>): string | undefined {
  if (!agent) return undefined;
  const { name } = agent;
  const program = programOf(agent);
  if (!program) {
    const names = ['builtin', ...KNOWN_PROGRAMS.map((each) => each.name)].join(', ');
    return `There is no agent ${JSON.stringify(name)}. Choose one of ${names}, or describe it under "agent" in the profile, with its api and command.`;
  }
  const { whose, usual } = API_MODELS[program.api];
  if (!servesModel(program.api, model.id))
    return `${name} cannot use ${model.id}: it needs a model of ${whose}, such as ${usual}.`;
  const unseen = approvals.find(({ tool }) => ['sandbox', 'gates'].includes(toolNamed(tool)?.runsIn ?? ''));
  return (
    unseen &&
    `The profile wants approval for ${unseen.tool}, but ${name} has its own tools for files and commands, which ask nobody. Remove that rule, or use the built-in agent.`
  );
}
