import { call, say, type Exchange } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { clockAt } from '../support/clock';
import { Installation } from '../support/installation';
import { eventually } from '../support/processes';
import { change, createBundle, ended, endedRuns, install, receipts, statusOf, steer } from '../support/zombies';

const scheduled = (name: string, schedule: string, timezone = 'UTC') =>
  createBundle(name, { triggers: [{ type: 'cron', schedule, timezone, message: `Job of ${name}.` }] });

/** The instants that a zombie's runs were told that they are for. */
const instantsOf = (exchanges: Exchange[], name: string) =>
  exchanges.flatMap(
    ({ turn }) => new RegExp(`Job of ${name}\\.\\s+Scheduled for (\\S+)`).exec(turn.opening)?.[1] ?? [],
  );

const outcomes = async (zr: Installation, name: string) => (await receipts(zr, name)).map(({ outcome }) => outcome);

test('with two schedulers, a schedule fires once on both daylight-saving nights, and goes on when one dies', async () => {
  const zr = new Installation();
  await zr.externalNats();
  const { exchanges } = await zr.model(() => say('Done.'));
  const clock = clockAt('2027-03-28T00:10Z');
  const [, second] = await Promise.all([zr.serve(['up'], clock), zr.serve(['serve', 'scheduler'], clock)]);

  // Berlin skips from 02:00 to 03:00 at 01:00 UTC. The hourly zombie also shows when a time has been dealt with.
  const status = await install(zr, scheduled('spring', '30 2 * * *', 'Europe/Berlin'));
  expect(status.schedules).toMatchObject([{ set_by: 'bundle', next_at: '2027-03-28T01:00:00.000Z' }]);
  const night = async (hourly: string, day: string, hours: string[]) => {
    await install(zr, scheduled(hourly, '30 * * * *', 'Europe/Berlin'));
    for (const [index, hour] of hours.entries()) {
      clock.set(`${day}T${hour}:30Z`);
      await endedRuns(zr, hourly, index + 1);
    }
    expect(instantsOf(exchanges, hourly)).toEqual(hours.map((hour) => `${day}T${hour}:30:00Z`));
    expect(await outcomes(zr, hourly)).toEqual(hours.map(() => 'accepted'));
    await change(zr, hourly, 'kill');
  };
  await night('hourly-spring', '2027-03-28', ['00', '01', '02']);
  expect(await endedRuns(zr, 'spring')).toMatchObject([{ actor: 'cron:30 2 * * *', status: 'COMPLETED' }]);
  await change(zr, 'spring', 'kill');

  // Berlin has 02:30 at both 00:30 and 01:30 UTC.
  clock.set('2027-10-31T00:10Z');
  await eventually(async () => {
    const { installed_at } = await install(zr, createBundle('autumn'));
    expect(installed_at).toContain('2027-10-31');
  });
  await install(zr, scheduled('autumn', '30 2 * * *', 'Europe/Berlin'));
  await night('hourly-autumn', '2027-10-31', ['00', '01', '02']);
  expect(await outcomes(zr, 'autumn')).toEqual(['accepted']);

  await second.kill('SIGKILL');
  clock.set('2027-11-01T01:30Z');
  await endedRuns(zr, 'autumn', 2);
  expect(instantsOf(exchanges, 'autumn')).toEqual(['2027-10-31T00:30:00Z', '2027-11-01T01:30:00Z']);
  expect(instantsOf(exchanges, 'spring')).toEqual(['2027-03-28T01:00:00Z']);
  expect(await outcomes(zr, 'spring')).toEqual(['accepted']);
});

test(
  'after a year of downtime or a stop, the misses are recorded and one run catches up',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    const { exchanges } = await zr.model(() => say('Done.'));
    const clock = clockAt('2027-01-04T12:10Z');
    expect((await zr.cli(['install', '--from', scheduled('poller', '0 * * * *')], clock)).code).toBe(0);

    // A command that hosts the services for a moment fires nothing.
    clock.set('2028-01-04T12:10Z');
    expect((await zr.json(['status', 'poller'], clock)).schedules).toMatchObject([
      { next_at: '2028-01-04T13:00:00.000Z' },
    ]);
    expect((await zr.cli(['events', 'poller', '--json'], clock)).stdout).toBe('');

    const server = await zr.serve(['up'], clock);
    await endedRuns(zr, 'poller');
    await change(zr, 'poller', 'stop');
    clock.set('2028-01-04T16:10Z');
    await eventually(async () => expect((await install(zr, createBundle('other'))).installed_at).toContain('T16'));
    await change(zr, 'poller', 'resume');
    await endedRuns(zr, 'poller', 2);

    expect(instantsOf(exchanges, 'poller')).toEqual(['2028-01-04T12:00:00Z', '2028-01-04T16:00:00Z']);
    expect(await receipts(zr, 'poller')).toMatchObject([
      {
        outcome: 'missed',
        source: 'cron',
        reason: expect.stringMatching(/more than 100 .*2027-01-04T13:00.* to 2028-01-04T11:00/),
      },
      { outcome: 'accepted' },
      { outcome: 'missed', reason: expect.stringMatching(/Missed 3 .*T13:00.* to .*T15:00/) },
      { outcome: 'accepted' },
    ]);
    expect((await server.kill('SIGTERM')).code).toBe(0);
  },
);

test('an agent adds, lists and removes schedules, and a delay wakes it', async () => {
  const zr = new Installation();
  const { exchanges } = await zr.model(({ opening, step, latest, body }) => {
    if (!opening.includes('Plan your week')) return say('Checked.');
    const [declared] = /sch_\w+/.exec(latest) ?? [];
    const [weekly] = /(?<=Added )sch_\w+/.exec(JSON.stringify(body.messages)) ?? [];
    return [
      call('cron_add', { expression: '0 9 * * MON', timezone: 'Asia/Tokyo', command: 'Weekly look' }),
      call('cron_list', {}),
      call('cron_remove', { id: declared }),
      call('cron_remove', { id: weekly }),
      call('cron_add', { delay: '1s', command: 'Check the deploy' }),
      say('Planned.'),
    ][step]!;
  });
  await zr.serve(['up'], clockAt('2027-01-05T12:00Z'));
  const triggers = [{ type: 'cron', schedule: '@yearly' }];
  await install(zr, createBundle('planner', { triggers, tools: ['cron_add', 'cron_list', 'cron_remove'] }));

  const run = await steer(zr, 'planner', 'Plan your week');
  expect((await ended(zr, run)).status).toBe('COMPLETED');

  expect(exchanges.flatMap(({ turn }) => turn.results)).toEqual([
    { isError: false, text: expect.stringContaining('2027-01-11T00:00:00Z (Mon 2027-01-11 09:00:00 in Asia/Tokyo)') },
    { isError: false, text: expect.stringMatching(/@yearly.*\n.*Weekly look/) },
    { isError: true, text: expect.stringContaining('declared in TRIGGER.md') },
    { isError: false, text: expect.stringContaining('Removed') },
    { isError: false, text: expect.stringContaining('It fires once') },
  ]);
  const [, woken] = await endedRuns(zr, 'planner', 2);
  expect(woken).toMatchObject({ actor: expect.stringMatching(/^cron:sch_/), result: 'Checked.' });
  expect(exchanges.at(-1)?.turn.opening).toMatch(new RegExp(`Check the deploy.*yourself, in ${run}`, 's'));
  expect((await statusOf(zr, 'planner')).schedules).toMatchObject([{ expression: '@yearly' }]);
});
