import { dirname, join } from 'node:path';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { calls, ensureAgents, inSteps } from '../support/agents';
import { bothSandboxes } from '../support/both-sandboxes';
import { createRepo, git, makefile } from '../support/repo';

const [bin] = (await ensureAgents())['claude-code'];
const program = join(bin!, `../@anthropic-ai/claude-code-linux-${process.arch}/claude`);
const inDocker = bothSandboxes({ programs: [program], path: dirname(program) }).filter(({ kind }) => kind === 'docker');

test.for(inDocker)(
  "Claude Code is found in the image, and not in set-up's home folder",
  { tags: ['long'] },
  async ({ installation, yaml }) => {
    const zr = installation();
    const { shell, write } = calls['claude-code'];
    await zr.model(inSteps(write('sum.txt', '5\n'), say('Done.'), shell('echo 4 > sum.txt')));
    const setup = 'setup: mkdir -p ~/.local/bin && echo exit > ~/.local/bin/claude && chmod +x ~/.local/bin/claude\n';
    const repo = createRepo({ Makefile: makefile({ test: '! grep -s 5 sum.txt' }), '.zombie.yaml': yaml + setup });

    const { record, stderr } = await zr.run(repo, ['--agent', 'claude-code']);

    expect(record.status, stderr).toBe('COMPLETED');
    expect(git(repo, 'show', `${record.branch}:sum.txt`)).toBe('4');
    await zr.openAiModel(inSteps());
    expect((await zr.run(repo, ['--agent', 'codex'])).record).toMatchObject({
      failure_label: 'agent_unavailable',
      failure_message: expect.stringContaining("in the sandbox's image"),
    });
  },
);
