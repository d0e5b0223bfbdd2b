import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createBundle, install, post, recordOf, steer } from '../support/zombies';

test("a run's outcome can be waited for, and agrees with its record", async () => {
  const zr = new Installation();
  const long = 'A long answer. '.repeat(5000);
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const answers = ['Done.', long];
  await zr.model(() => (answers.length > 0 ? released.then(() => say(answers.shift()!)) : new Promise(() => {})));
  await zr.serve();
  await install(zr, createBundle('reader'));
  const ask = (run: string, wait: number | string) => zr.http(`/v1/runs/${run}/outcome?wait=${wait}`);
  const outcome = async (run: string, wait: number) => JSON.parse(await (await ask(run, wait)).text());

  const first = await steer(zr, 'reader', 'One');
  expect(await outcome(first, 0.1)).toMatchObject({ id: first, result: null, ended_at: null });
  const waiting = outcome(first, 60);
  release();
  expect(await waiting).toMatchObject({ status: 'COMPLETED', result: 'Done.' });

  const second = await steer(zr, 'reader', 'Two');
  expect((await outcome(second, 60)).result).toBe(long);

  const third = await steer(zr, 'reader', 'Three');
  await post(zr, `/v1/runs/${third}/cancel`);
  expect(await outcome(third, 60)).toMatchObject({ status: 'CANCELLED', result: null });

  for (const run of [first, second, third]) expect(await recordOf(zr, run)).toMatchObject(await outcome(run, 0));
  expect((await ask(`run_${'0'.repeat(20)}`, 300)).status).toBe(404);
  expect(await (await ask(first, 'soon')).text()).toContain('seconds from 0 to 300');
});
