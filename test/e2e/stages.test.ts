import { call, inOrder, say } from '@zombie/scripted-model';
import { expect } from 'vitest';
import { Installation } from '../support/installation';
import { scenario } from '../support/providers';
import { createProfile, createRepo, git, makefile } from '../support/repo';
import { oneChange, shell, write } from '../support/scripts';
import { createBundle, ended, install, steer } from '../support/zombies';

const CAP = 8000;
const smallContext = () => ['--profile', createProfile(`context: { context_cap_tokens: ${CAP} }`)];

scenario(
  'forty tool calls finish across continuations, though the model never checkpoints',
  { tags: ['long'] },
  async () => {
    const repo = createRepo({ Makefile: makefile({ test: 'test $$(wc -l < log.txt) = 40' }) });
    const zombie = new Installation();
    const model = await zombie.model(
      ({ index }) => (index < 40 ? shell(`echo ${index} >> log.txt; seq 1 5000`) : say('Done.')),
      CAP,
    );

    const { record } = await zombie.run(repo, smallContext(), { stdin: 'Count to forty' });

    expect(record.status).toBe('COMPLETED');
    expect(record.continuations).toBeGreaterThan(1);
    expect(record.stages.slice(0, -1)).toEqual(
      Array(record.continuations).fill({ ended: 'context_full', exit_ok: false, checkpoint_id: expect.any(String) }),
    );
    expect(git(repo, 'show', `${record.branch}:log.txt`).split('\n')).toEqual([...Array(40).keys()].map(String));
    const turns = model.exchanges.map(({ turn }) => turn);
    expect(Math.max(...turns.map((turn) => turn.promptTokens + turn.maxTokens))).toBeLessThanOrEqual(CAP);
    expect(turns.some((turn) => turn.latest.includes('Call stage_checkpoint now'))).toBe(true);
    for (const { opening, index } of turns.filter((turn) => turn.step === 0).slice(1)) {
      expect(opening).toMatch(/Count to forty[^]*Files changed so far\nlog.txt/);
      expect(opening).toContain(`echo ${index - 1} >> log.txt`);
    }
    const log = await zombie.replay(record.id);
    expect(
      log
        .of('stage_started')
        .map(({ actor }) => actor)
        .slice(0, 2),
    ).toEqual(['steer:ana', 'continuation:steer:ana']);
    expect(log.of('checkpoint_saved')[0].author).toBe('runtime');
    expect(log.of('prompt_set')).toHaveLength(1);
  },
);

scenario('an endless job stops after ten continuations, and the next run works', { tags: ['long'] }, async () => {
  const repo = createRepo();
  const zombie = new Installation();
  await zombie.model(
    (turn) =>
      turn.opening.includes('forever')
        ? call('read_file', { path: 'long.txt', offset: turn.index + 1 })
        : oneChange(turn),
    CAP,
  );
  const endless = createRepo({ Makefile: makefile(), 'long.txt': 'a line of some length\n'.repeat(500) });

  const { code, record } = await zombie.run(endless, smallContext(), { stdin: 'Go on forever' });

  expect(code).toBe(1);
  expect(record).toMatchObject({ status: 'FAILED', failure_label: 'chunk_chain_escalate_human', continuations: 10 });
  expect(record.stages).toHaveLength(11);
  expect((await zombie.run(repo, smallContext())).record.status).toBe('COMPLETED');
});

scenario.always(
  "the knobs prompt on time, and a continuation gets the agent's checkpoint and the open gate failure",
  async () => {
    const repo = createRepo({
      Makefile: makefile({ test: 'grep -q good app.txt || { echo "app is not good"; false; }' }),
    });
    const zombie = new Installation();
    const model = await zombie.model(
      inOrder(
        write('app.txt', 'bad'),
        shell('true'),
        call('memory_store', { key: 'snapshot', content: 'half way', category: 'conversation' }),
        shell('true'),
        say('Done.'),
        call('stage_checkpoint', { summary: 'The cause is in app.txt.' }),
        { calls: ['checkpoint-1', 'snapshot'].map((key) => ({ name: 'memory_recall', input: { key } })) },
        write('app.txt', 'good'),
        say('Done.'),
      ),
    );
    const profile = createProfile('context: { memory_checkpoint_every: 2, tool_window: 3 }');

    const { record } = await zombie.run(repo, ['--profile', profile]);

    const turns = model.exchanges.map(({ turn }) => turn);
    expect(turns.slice(0, 5).map(({ latest }) => /memory_store|stage_checkpoint/.exec(latest)?.[0])).toEqual([
      undefined,
      undefined,
      'memory_store',
      undefined,
      'stage_checkpoint',
    ]);
    expect(turns[6]?.step).toBe(0);
    expect(turns[6]?.opening).toMatch(/The cause is in app.txt.[^]*Open gate failure[^]*app is not good/);
    expect(turns[7]?.results.map(({ text }) => text)).toEqual(['The cause is in app.txt.', 'half way']);
    expect(record).toMatchObject({ status: 'COMPLETED', continuations: 1 });
  },
);

scenario("a hand-off opens the next stage with the zombie's own note, and never with another's", async () => {
  const handOff = say('Half way.\nneeds continuation\nCHECKPOINT:findings');
  const store = call('memory_store', { key: 'findings', content: 'The disk is full.', category: 'workspace' });
  const zr = new Installation();
  const { exchanges } = await zr.model(inOrder(store, handOff, say('Done.'), handOff, say('Done.')));
  await zr.serve();
  for (const name of ['writer', 'reader']) {
    await install(zr, createBundle(name));
    expect(await ended(zr, await steer(zr, name, 'Look.'))).toMatchObject({ status: 'COMPLETED', continuations: 1 });
  }
  expect(exchanges[2]?.turn.opening).toContain('Your note "findings":\nThe disk is full.');
  expect(exchanges[4]?.turn.opening).toContain('"findings" is not yours: another agent, writer, wrote it');
  expect(exchanges[4]?.turn.opening).not.toContain('The disk is full.');
});

scenario(
  'a spec near the size limit opens as an excerpt that the agent can page through',
  { tags: ['long'] },
  async () => {
    const spec = `Start\n${'filler line\n'.repeat(43_000)}THE MIDDLE\n${'filler line\n'.repeat(43_000)}End`;
    const zombie = new Installation();
    const model = await zombie.model(
      inOrder(call('read_output', { id: 'task', offset: spec.indexOf('THE MIDDLE') }), write('a', 'a'), say('Done.')),
      CAP,
    );

    const { record } = await zombie.run(createRepo(), smallContext(), { stdin: spec });

    expect(record.status).toBe('COMPLETED');
    expect(model.exchanges[0]?.turn.opening).toMatch(/Start[^]*bytes cut.*read_output id="task"[^]*End/);
    expect(model.exchanges[1]?.turn.latest).toMatch(/^THE MIDDLE/);
    expect((await zombie.replay(record.id)).of('run_requested')[0].agent.task).toBe(spec);
  },
);

scenario.for([
  { status: 400, message: 'prompt is too long: 300000 tokens > 200000 maximum' },
  { text: 'I was about to', stopReason: 'model_context_window_exceeded' },
])('an overflow that the provider reports ends the stage, not the run (%#)', async (overflow) => {
  const zombie = new Installation();
  await zombie.model(inOrder(write('a', 'a'), overflow, say('Done.')));
  const { record } = await zombie.run(createRepo());
  expect(record.stages.map(({ ended }) => ended)).toEqual(['context_full', 'finished']);
  expect(record.status).toBe('COMPLETED');
});
