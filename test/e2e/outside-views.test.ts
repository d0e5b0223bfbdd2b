import { createHash } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { calls, inSteps, isSubagent, pinned } from '../support/agents';
import { withAgent } from '../support/outside';
import { withoutOwnAgents } from '../support/own-agents';
import { createRepo, scratch, writeFiles } from '../support/repo';
import { createBundle } from '../support/zombies';

test("an export gives a sub-agent's request as it was sent, and its timeline tells the sub-agents apart", async () => {
  const { shell, write, subagents } = calls.codex;
  const main = inSteps(subagents('One', 'Two'), write('sum.txt', '4\n'));
  const helper = inSteps(shell('echo "größer"'), say('Looked.'));
  const { zr, model } = await withAgent('codex', (turn) => (isSubagent(turn) ? helper : main)(turn));
  const { record } = await zr.run(createRepo(), ['--agent', 'codex']);
  expect(record).toMatchObject({ status: 'COMPLETED', agent: 'codex' });
  expect((await zr.cli(['run', 'status', record.id])).stdout).toMatch(/^Agent +codex$/m);
  const file = join(scratch(), 'run.jsonl');
  expect((await zr.cli(['replay', record.id, '--export', file, '--verify'])).code).toBe(0);
  const replay = async (...args: string[]) => (await zr.cli(['replay', '--from', file, ...args])).stdout;

  const timeline = await replay();
  expect(timeline).toContain(`(coder with codex on ${record.model},`);
  expect(timeline).toContain('tool exec add /repo/sum.txt\n');
  const started = [...timeline.matchAll(/^ *(\d+) .* sub-agent (\d): tool exec echo "größer"$/gm)];
  expect(started.map(([, , number]) => number).sort()).toEqual(['1', '2']);
  expect(await replay('--output', started[0]![1]!)).toMatch(/Output:\s+größer/);

  const requests = (await replay('--type', 'model_requested', '--json'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { seq, data } = requests.findLast(({ data }) => data.relayed?.by === 'subagent');
  const body = await replay('--request', String(seq));
  expect(createHash('sha256').update(body).digest('hex')).toBe(data.request_hash);
  expect(model.exchanges.map(({ sent }) => JSON.stringify(sent))).toContain(body);
});

test('doctor gives the version of each agent that it finds, and validate names what an agent cannot do', async () => {
  const { zr } = await withAgent('claude-code', () => say('Done.'));
  const agents = async (env = {}) => {
    const { ok, checks } = await zr.json(['doctor'], { env });
    expect(ok).toBe(true);
    return checks.filter(({ name }: { name: string }) => name in pinned);
  };
  expect(await agents()).toEqual([
    { name: 'claude-code', status: 'ok', detail: `${pinned['claude-code'].version}, which has been tested` },
    { name: 'codex', status: 'ok', detail: expect.stringContaining('not installed') },
  ]);

  const bin = scratch();
  writeFiles(bin, { codex: '#!/bin/sh\necho "Broken in $PWD" >&2; exit 3\n' });
  chmodSync(join(bin, 'codex'), 0o755);
  const PATH = [bin, process.env.PATH].join(delimiter);
  expect((await agents({ PATH }))[1]).toMatchObject({
    status: 'warning',
    detail: expect.stringContaining('exit code 3. Broken in /repo'),
  });
  // As if it were the machine's own.
  expect((await agents({ PATH: withoutOwnAgents(PATH, bin) }))[1].detail).toContain('not installed');

  const validate = (settings: object) => zr.cli(['validate', createBundle('fixer', settings)]);
  expect((await validate({ agent: 'codex' })).code).toBe(0);
  expect(await validate({ agent: 'codex', model: 'claude-sonnet-5-6' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('codex cannot use claude-sonnet-5-6'),
  });
});
