import { costOf, toDollars } from '@zombie/budget';
import { loadModel } from '@zombie/models';
import { say, type Exchange } from '@zombie/scripted-model';
import { describe, expect, test, vi } from 'vitest';
import { isSubagent, question, toGateway, waiting } from '../support/agents';
import { BOTH, withAgent } from '../support/outside';
import { latch } from '../support/processes';
import { createBundle, ended, install, recordOf, steer } from '../support/zombies';

const CAP = 8;

describe.for(BOTH)('$agent', ({ agent, shell, subagents }) => {
  /** What the provider would charge, by its own counts. */
  async function billed(exchanges: Exchange[]) {
    const model = await loadModel(agent === 'codex' ? 'openai/gpt-6.2-sol' : 'claude-sonnet-5-6', '');
    const costs = exchanges.map(({ usage }) =>
      costOf(model, {
        ...{ input_tokens: usage?.input_tokens ?? 0, output_tokens: usage?.output_tokens ?? 0 },
        cache_read_tokens: usage?.cache_read_input_tokens ?? 0,
        cache_write_tokens: usage?.cache_creation_input_tokens ?? 0,
      }),
    );
    return toDollars(costs.reduce((sum, cost) => sum + cost, 0));
  }

  test('twenty runs with parallel sub-agents race for one cap, and never pass it', { timeout: 400_000 }, async () => {
    const { zr, model } = await withAgent(agent, (turn) => {
      if (isSubagent(turn)) return { ...shell(`echo ${turn.index}`), outputTokens: turn.maxTokens };
      return (
        waiting(turn) ??
        (turn.step === 0 ? subagents('Spend', 'Spend more', 'Spend most') : shell(`echo ${turn.index}`))
      );
    });
    await zr.serve();
    await install(zr, createBundle('racer', { agent, concurrency: 20, budget: { daily_dollars: CAP } }));

    const runs = await Promise.all(Array.from({ length: 20 }, (_, at) => steer(zr, 'racer', `Task ${at}`)));
    expect(new Set(runs).size).toBe(20);
    const records = await vi.waitUntil(
      () =>
        Promise.all(runs.map((run) => recordOf(zr, run))).then((all) => all.every(({ ended_at }) => ended_at) && all),
      { timeout: 380_000, interval: 2000 },
    );

    expect(new Set(records.map(({ failure_label }) => failure_label))).toEqual(new Set(['budget_breach']));
    expect(model.exchanges.filter(({ turn }) => isSubagent(turn)).length).toBeGreaterThan(5);
    const charged = records.reduce((sum, { cost_dollars }) => sum + cost_dollars, 0);
    expect(await billed(model.exchanges)).toBeLessThanOrEqual(charged + 1e-6);
    expect(charged).toBeLessThanOrEqual(CAP);
    expect(charged).toBeGreaterThan(CAP * 0.9);
    expect((await (await zr.http('/v1/zombies/racer/budget')).json()).daily).toMatchObject({
      spent_dollars: expect.closeTo(charged, 4),
    });
  });

  test('sub-agents have their requests under way at once', async () => {
    const all = latch();
    let asked = 0;
    const { zr } = await withAgent(agent, async (turn) => {
      if (!isSubagent(turn))
        return waiting(turn) ?? (turn.step === 0 ? subagents('One', 'Two', 'Three') : say('All three are back.'));
      if (++asked === 3) all.open();
      await all.opened;
      return say('Found it.');
    });
    await zr.serve();
    await install(zr, createBundle('team', { agent, budget: { daily_dollars: 500 } }));

    const record = await ended(zr, await steer(zr, 'team', 'Ask three.'));

    expect(record).toMatchObject({ status: 'COMPLETED', result: 'All three are back.', estimated_dollars: 0 });
  });

  test("a command that calls the gateway itself stays within the cap, and an ended run's token is dead", async () => {
    const greedy = `for i in $(seq 30); do ${toGateway(agent, question(agent, 'Spend'))} & done; wait`;
    let token = '';
    const { zr, model } = await withAgent(agent, ({ step, opening, latest, maxTokens, tools }) => {
      if (tools.length === 0) return { text: 'Spent.', outputTokens: maxTokens };
      if (opening.includes('Borrow'))
        return step === 0 ? shell(toGateway(agent, question(agent, 'Hi'), token)) : say(latest);
      token ||= /zr-\w+/.exec(latest)?.[0] ?? '';
      return shell(step === 0 ? 'echo $AGENT_TOKEN' : greedy);
    });
    await zr.serve();
    await install(zr, createBundle('greedy', { agent, budget: { daily_dollars: 50, run_dollars: 2 } }));

    const record = await ended(zr, await steer(zr, 'greedy', 'Spend it.'));

    expect(record).toMatchObject({ failure_label: 'budget_breach', budget_breach: { cap: 'run' } });
    expect(await billed(model.exchanges)).toBeCloseTo(record.cost_dollars, 6);
    expect(record.cost_dollars).toBeGreaterThan(1.9);
    expect(record.cost_dollars).toBeLessThanOrEqual(2);
    expect(token).not.toBe('');
    expect((await ended(zr, await steer(zr, 'greedy', 'Borrow the token.'))).result).toContain('status 401');
  });
});
