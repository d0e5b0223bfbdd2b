import { say } from '@zombie/scripted-model';
import { describe, expect, test } from 'vitest';
import { inSteps } from '../support/agents';
import { BOTH, withAgent } from '../support/outside';
import { createRepo, git, makefile } from '../support/repo';

describe.for(BOTH)('$agent', ({ agent, shell, write, mcp }) => {
  test('repairs a failed gate in the same conversation, and its branch is delivered', async () => {
    const { zr, model } = await withAgent(
      agent,
      inSteps(
        write('sum.txt', '5\n'),
        say('I wrote the sum.'),
        shell('echo 4 > sum.txt'),
        mcp('finish', { outcome: 'done', summary: 'The sum is 4.', title: 'Add the sum' }),
      ),
    );
    const repo = createRepo({ Makefile: makefile({ test: '! grep -s 5 sum.txt' }), 'AGENTS.md': 'Count in decimal.' });

    const { record, stderr } = await zr.run(repo, ['--agent', agent], { stdin: 'Add two and two' });

    expect(record, stderr).toMatchObject({ status: 'COMPLETED', result: 'The sum is 4.' });
    expect(git(repo, 'show', `${record.branch}:sum.txt`)).toBe('4');
    expect(git(repo, 'log', '-1', '--format=%s', record.branch!)).toBe('Add the sum');
    const repair = model.exchanges[2]!;
    expect(repair.turn.latest).toContain('gate "test" failed');
    expect(
      JSON.stringify(repair.sent)
        .match(/Add two and two|I wrote the sum|Count in decimal/g)
        ?.sort(),
    ).toEqual(['Add two and two', 'Count in decimal', 'I wrote the sum']);
    expect(model.reviews).toHaveLength(1);
    expect((await zr.cli(['replay', record.id, '--verify'])).code).toBe(0);
  });
});
