import { gunzipSync } from 'node:zlib';
import { say, type Answer, type Script, type Turn } from '@zombie/scripted-model';
import { describe, expect, test } from 'vitest';
import type { Installation } from '../support/installation';
import { service } from '../support/loopback';
import { BOTH, withAgent } from '../support/outside';
import { eventually, latch, processesNaming } from '../support/processes';
import { createRepo, git } from '../support/repo';
import { createBundle, ended, install, post, recordOf, steer } from '../support/zombies';

const SERVICES = ['agent-executor', 'gate-runner', 'ingress', 'scheduler', 'budget-ledger', 'memory'];

/** An agent that resumes may add a reply of its own making, so its calls are counted and not its replies. */
const callsIn = ({ body }: Turn) =>
  body.messages.flatMap(({ content }) => [...content]).filter(({ type }) => type === 'tool_use').length;
const byCalls =
  (...answers: Answer[]): Script =>
  (turn) =>
    answers[callsIn(turn)] ?? say('Done');

const eventsOf = async (zr: Installation, run: string): Promise<{ type: string; data: Record<string, unknown> }[]> =>
  (await (await zr.http(`/v1/runs/${run}/events?limit=1000`)).json()).items;

/** Waits until the code has been saved, and the conversation up to the last call and any result that it has. */
const saved = (zr: Installation, run: string) =>
  eventually(async () => {
    const events = await eventsOf(zr, run);
    const last = events.findLast(({ type }) => type === 'tool_started' || type === 'tool_finished')!;
    let conversation = '';
    for (const { data } of events.filter(({ data }) => data.session)) {
      const { blob } = (data.session as { pack: { blob: string } }).pack;
      const pack = Buffer.from(await (await zr.http(`/v1/blobs/${blob}`)).arrayBuffer());
      conversation += gunzipSync(pack.subarray(pack.indexOf('\n') + 1)).toString();
    }
    const lines = conversation.split('\n').filter((line) => line.includes(last.data.call_id as string));
    expect(lines.some((line) => (last.type === 'tool_started' ? /./ : /"tool_result"|_call_output"/).test(line))).toBe(
      true,
    );
    expect(events.some(({ data }) => data.snapshot)).toBe(true);
  });

describe.for(BOTH)('$agent', ({ agent, shell, write }) => {
  async function start(script: Script, settings: object = {}, isApart = false) {
    const { zr, model } = await withAgent(agent, script);
    if (isApart) await zr.externalNats();
    const servers = await Promise.all(isApart ? SERVICES.map((name) => zr.serve(['serve', name])) : [zr.serve()]);
    const repo = createRepo();
    await install(zr, createBundle('coder', { agent, repo: { url: repo }, ...settings }));
    const run = await steer(zr, 'coder', 'Add two and two');
    const files = (branch: string | null) => git(repo, 'diff', '--name-only', 'main', branch!).split('\n');
    return { zr, model, servers, run, files };
  }
  const once = (text: string, sent: object) => expect(JSON.stringify(sent).split(text), text).toHaveLength(2);

  test(
    'goes on with its conversation after each service dies in mid-request and in mid-command',
    { timeout: 300_000 },
    async () => {
      const [asked, ran] = [
        [latch(), latch()],
        [latch(), latch()],
      ];
      const release = latch();
      const web = await service(({ url }, response) => {
        ran[Number(url.slice(1))]!.open();
        if (url === '/0') void release.opened.then(() => response.end(`${'.'.repeat(100)} slow answer`));
      });
      const hung = new Set<number>();
      const steps = byCalls(
        write('a.txt', 'a\n'),
        shell(`curl -s ${web.url}/0`),
        write('b.txt', 'b\n'),
        shell(`curl -s ${web.url}/1`),
        write('c.txt', 'c\n'),
      );
      const { zr, model, servers, run, files } = await start(
        async (turn) => {
          const which = [1, 3].indexOf(callsIn(turn));
          if (which < 0 || hung.has(which)) return steps(turn);
          hung.add(which);
          asked[which]!.open();
          return new Promise<never>(() => {});
        },
        { network: { allow: [web.url] } },
        true,
      );
      const reached = ({ opened }: ReturnType<typeof latch>) => {
        let isOpen = false;
        void opened.then(() => (isOpen = true));
        return eventually(async () =>
          expect(isOpen, (await eventsOf(zr, run)).map(({ type }) => type).join()).toBe(true),
        );
      };
      const replace = async (index: number) => {
        await servers[index]!.kill('SIGKILL');
        servers[index] = await zr.serve(['serve', SERVICES[index]!]);
      };

      await reached(asked[0]!);
      await replace(0);
      await reached(ran[0]!);
      await replace(0);
      release.open();
      await reached(asked[1]!);
      await saved(zr, run);
      await replace(1);
      await reached(ran[1]!);
      await saved(zr, run);
      await replace(1);

      const record = await ended(zr, run);
      expect(record, record.failure_message!).toMatchObject({ status: 'COMPLETED' });
      expect(files(record.branch)).toEqual(['a.txt', 'b.txt', 'c.txt']);
      expect(web.seen.map(({ url }) => url)).toEqual(['/0', '/1']);
      expect(record.estimated_dollars).toBeGreaterThan(0);
      const { sent } = model.exchanges.at(-1)!;
      for (const text of ['Add two and two', 'slow answer']) once(text, sent);
      expect(JSON.stringify(sent)).toMatch(/cut short.*curl.*outcome unknown/);
      // An executor's death does not end the program.
      expect(
        (await eventsOf(zr, run)).filter(({ type }) => type === 'agent_ended').map(({ data }) => data.how),
      ).toEqual(['lost', 'lost', 'exited']);
    },
  );

  test("waits out its provider's outage, and probes without adding to its conversation or its log", async () => {
    let failures = 0;
    let isDown = true;
    const steps = byCalls(write('a.txt', 'a\n'), write('b.txt', 'b\n'));
    const { zr, model, run, files } = await start((turn) => {
      if (callsIn(turn) === 0 && failures++ === 0) return { status: 429, headers: { 'retry-after': '0' } };
      return callsIn(turn) === 1 && isDown ? { status: 529 } : steps(turn);
    });

    await eventually(async () => {
      expect((await eventsOf(zr, run)).filter(({ type }) => type === 'provider_awaited').length).toBeGreaterThan(1);
      expect(await recordOf(zr, run)).toMatchObject({ status: 'WAITING', outage: { trouble: 'overload' } });
    });
    isDown = false;

    const record = await ended(zr, run);
    expect(record).toMatchObject({ status: 'COMPLETED', estimated_dollars: 0 });
    expect(files(record.branch)).toEqual(['a.txt', 'b.txt']);
    for (const text of ['Add two and two', 'cut short']) once(text, model.exchanges.at(-1)!.sent);
    const [first, ...later] = (await eventsOf(zr, run)).flatMap(({ data }) =>
      data.relayed ? JSON.stringify(data).length : [],
    );
    expect(Math.max(...later)).toBeLessThan(first! / 4);
  });

  test('takes a message, is cancelled with its work kept, and goes on when resumed or forked', async () => {
    const [thinking, told, sleeping] = [latch(), latch(), latch()];
    const web = await service(() => sleeping.open());
    const { zr, model, run, files } = await start(
      async ({ step, latest }) => {
        if (latest.includes('Only c now')) return write('c.txt', 'c\n');
        if (latest.includes('Also b')) return shell(`touch b.txt; curl -s ${web.url}/cancelled-command`);
        if (step > 0 || latest.includes('resumed')) return say('Done.');
        thinking.open();
        await told.opened;
        return write('a.txt', 'a\n');
      },
      { network: { allow: [web.url] } },
    );
    await thinking.opened;
    expect((await post(zr, `/v1/runs/${run}/messages`, { message: 'Also b' })).status).toBe(202);
    told.open();
    await sleeping.opened;
    await post(zr, `/v1/runs/${run}/cancel`);
    expect(await ended(zr, run)).toMatchObject({ status: 'CANCELLED', estimated_dollars: 0 });
    await eventually(() => expect(processesNaming(`${web.url}/cancelled-command`)).toEqual([]));
    const at = String((await eventsOf(zr, run)).length);

    const resumed = await zr.json(['run', 'resume', run, '--message', 'Only c now']);
    expect(resumed).toMatchObject({ status: 'COMPLETED' });
    expect(files(resumed.branch)).toEqual(['a.txt', 'b.txt', 'c.txt']);
    for (const text of ['Add two and two', 'Also b']) once(text, model.exchanges.at(-1)!.sent);

    const fork = await zr.json(['replay', run, '--fork-at', at, '--message', 'Only c now']);
    expect(fork).toMatchObject({ status: 'COMPLETED' });
    expect(files(fork.branch)).toEqual(['a.txt', 'b.txt', 'c.txt']);
    for (const text of ['Add two and two', 'Also b']) once(text, model.exchanges.at(-1)!.sent);
  });

  test('is warned when it repeats itself and then ended, and keeps to its time limit', async () => {
    const { zr, model } = await withAgent(agent, ({ opening }) =>
      shell(opening.includes('Dawdle') ? 'sleep 100' : 'cat nothing'),
    );
    const repo = createRepo();
    await zr.serve();

    const [stuck, slow] = await Promise.all([
      zr.run(repo, ['--agent', agent]),
      zr.run(repo, ['--agent', agent, '--timeout', '10s'], { stdin: 'Dawdle' }),
    ]);

    expect(stuck.record, stuck.stderr).toMatchObject({ failure_label: 'agent_stuck' });
    expect(model.exchanges.filter(({ turn }) => turn.latest.includes('repeating the same calls'))).toHaveLength(1);
    expect(slow.record).toMatchObject({ failure_label: 'timeout' });
  });
});
