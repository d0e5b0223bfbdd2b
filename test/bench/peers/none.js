// The floor: the same loop with no durability.
import { agentLoop } from './agent-loop.js';
import { serve } from './serve.js';

serve((task) => agentLoop((_name, work) => work(), task));
