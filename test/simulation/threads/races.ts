import { SetAside } from '@zombie/messaging';
import { Threads } from '@zombie/threads';
import { SetAsideViews } from '@zombie/views';
import { ThreadRuns } from '../../../apps/ingress/src/thread-workers/thread-runs';
import type { Simulated } from '../installation';
import { blowAt, type Blow, type Scenario } from '../scenarios';
import { once, only, PLOTS } from './scenarios';

/** The blow falls at the next write to such a subject. */
function strikeAt(sim: Simulated, blow: Blow, subject: RegExp) {
  const weather = blowAt(sim, blow, 1);
  sim.network.weather = only(weather, (frame) => subject.test(frame.subject));
  return weather;
}

/** Orders of events that are too rare to leave to chance. */
export const RACES = {
  'a speaker freezes between its look and its post': once(async ({ sim, open, zombie }) => {
    sim.network.weather = {
      sent({ subject }, sender) {
        if (!/^find\.\w+$/.test(subject)) return;
        sim.pause(sender, 20_000);
        sim.network.weather = undefined;
      },
      delivered() {},
    };
    await open(zombie).note();
  }, 2),

  'a lease ends while a slow post is on its way': once(async ({ sim, open, zombie, forge }) => {
    forge.delayMs = () => 2000;
    await open(zombie).note();
    for (let left = 20; left > 0; left--) await sim.world.sleep(300).then(() => sim.network.jetStream.deliverTwice());
  }, 2),

  'the answer to a post is lost': once(async ({ sim, open, zombie }) => {
    strikeAt(sim, 'unanswered', /^place\.post/);
    await open(zombie).note();
  }),

  'a close comes before the run has a log': once(async ({ sim, open, zombie }) => {
    const talk = open(zombie, ['get', 'get']);
    const [scheduler] = sim.living('scheduler');
    // The scheduler gets the cancel's signal before the run's arrival.
    sim.network.weather = {
      sent() {},
      delivered: ({ subject }, to) => (to === scheduler && subject.startsWith('zombie.arrivals') ? 2000 : undefined),
    };
    await talk.say();
    await talk.close();
    await talk.ended();
    sim.invariants.check(talk.ending()?.status === 'CANCELLED', 'a close stops the work');
  }),

  'an executor dies before its report, and a person resumes the run': once((stage) =>
    PLOTS.resume(stage, () => strikeAt(stage.sim, 'killed before', /^zombie\.threads/)),
  ),

  'ingress dies as it leaves a dead end': once((stage) =>
    PLOTS['dead end'](stage, () => strikeAt(stage.sim, 'killed after', /^zombie\.arrivals/)),
  ),

  'a zombie is killed before it reads a message': once(async ({ sim, open, zombie, users, forge }) => {
    const talk = open(zombie);
    sim.pause(sim.living('ingress')[0]!, 1000);
    await talk.say();
    await users.kill(zombie, 3000);
    sim.invariants.check(/was killed/.test(JSON.stringify(forge.postsAt(talk.issue))), 'its sender is told');
  }),

  'an adopted run ends just after its thread has looked': once(async ({ sim, open, zombie, users }) => {
    const goOn = Reflect.get(ThreadRuns.prototype, 'goOn');
    sim.world.replace(ThreadRuns.prototype, 'goOn', function (this: ThreadRuns, ...given: Parameters<typeof goOn>) {
      return goOn.apply(this, given).finally(() => sim.world.sleep(3000));
    });
    const talk = open(zombie);
    sim.pause(sim.living('agent-executor')[0]!, 2000);
    await talk.adopt(await users.trigger(zombie, []));
    await users.cancel(await talk.run());
    await sim.world.sleep(10);
    await talk.say();
  }),

  'an approval is decided outside the thread': once(async ({ sim, open, zombie, users, forge }) => {
    const talk = open(zombie, ['put']);
    sim.agents.answerMs = () => 60_000;
    await talk.say();
    await users.decide(await talk.run(), ['approved'], 10_000);
    await sim.world.sleep(30_000);
    const status = JSON.stringify(forge.postsAt(talk.issue)[0]);
    sim.invariants.check(status.includes('is working'), `one true status: ${status}`);
  }),

  'a restored store has a run that has ended, and no report or work': once(async ({ sim, open, zombie, users }) => {
    const talk = open(zombie);
    await talk.say();
    const weather = strikeAt(sim, 'killed before', /^zombie\.threads/);
    while (!weather.struck) await sim.world.sleep(100);
    await talk.say();
    for (const queue of ['work', 'thread_work'] as const) await users.bus.streams.purge(queue, '>');
    await (await Threads.open(users.bus)).wakeAll();
  }),

  'work that was set aside is sent again': once(async ({ sim, open, zombie, users }) => {
    const start = Reflect.get(ThreadRuns.prototype, 'start');
    sim.world.replace(ThreadRuns.prototype, 'start', () => Promise.reject(new Error('A bug')));
    await open(zombie).say();
    await sim.world.sleep(200_000);
    sim.world.replace(ThreadRuns.prototype, 'start', start);
    const setAside = await SetAside.open(users.bus);
    const [view] = await new SetAsideViews(users.bus, setAside).list();
    sim.invariants.check(
      view?.zombie === zombie.name && view.effect.startsWith('The thread thr_'),
      'it says whose it is',
    );
    await setAside.sendAgain((await setAside.find(view!.id))!);
  }),
} satisfies Record<string, Scenario>;
