import { knownProgram } from '@zombie/agents';
import { expect, test } from 'vitest';
import { agentFinding } from './doctor-agents';

const codex = { ...knownProgram('codex')!, tested: ['1.2.3'] };

test.for([
  ['codex-cli 1.2.3', 'ok', '1.2.3, which has been tested'],
  ['1.2.30 (Claude Code)', 'warning', '1.2.30 has not been tested.'],
  ['codex-cli 1.2.3-alpha.1', 'warning', 'run: npm install -g @openai/codex@1.2.3'],
  ['', 'warning', 'Its version, "", has not been tested.'],
])('%j', ([said, status, detail]) => {
  expect(agentFinding(codex, said!)).toEqual({ name: 'codex', status, detail: expect.stringContaining(detail!) });
});
