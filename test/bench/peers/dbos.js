// DBOS: a workflow of steps, started in the worker's own process, with no queue and no Conductor.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { agentLoop } from './agent-loop.js';
import { serve } from './serve.js';

const step = (name, work) => DBOS.runStep(work, { name });
const agent = DBOS.registerWorkflow((task) => agentLoop(step, task), { name: 'agent' });
DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: process.env.DATABASE_URL,
  systemDatabasePoolSize: 20,
  runAdminServer: false,
  enableOTLP: false,
  tracingEnabled: false,
  logLevel: 'error',
});
await DBOS.launch();
serve(agent);
