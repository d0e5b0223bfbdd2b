import type { AgentDriver, RunState } from '@zombie/run';
import { builtinAgent } from './builtin/driver';
import { outsideAgent } from './outside/driver';

export { builtinAgent, replyRoom } from './builtin/driver';
export { callsStep } from './builtin/calls-step';
export { inheritance } from './builtin/fork';
export { openingSections, stageOpening, type CarryOver } from './builtin/opening';
export { contextProblem, frozenTools } from './builtin/prompt';
export { finishProblem } from './builtin/finish';
export { agentProblem, defaultModelFor } from './outside/binding';
export { awaitsApproval, longestSilenceMs, reasonToClose } from './outside/driver';
export {
  API_MODELS,
  KNOWN_PROGRAMS,
  knownProgram,
  programOf,
  servesModel,
  wireName,
  type Program,
} from './outside/programs';
export { attachedFiles, instructionsFor } from './outside/prompt';

export const driverOf = ({ request }: RunState): AgentDriver => (request.profile.agent ? outsideAgent : builtinAgent);
