import { randomUUID } from 'node:crypto';
import { RunMessage } from '@zombie/api';
import { BadInput } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { accessProblem } from '@zombie/models';
import { evolve, type RunState } from '@zombie/run';
import { note, progress } from '@zombie/terminal';
import { Api } from '../client/api';
import { actorOf, runIdOf, type CommonOptions } from '../commands/common';
import { follow, type FollowResult } from '../commands/follow';
import { cancelOnInterrupt, checkDetachable, reportStarted } from '../commands/starting';
import { Timeline } from '../display/timeline';
import { checkThread, zombieParams } from './common';
import { warningLines } from './status-lines';
import { followMessage } from './steer-thread';

export interface SteerOptions extends CommonOptions {
  run?: string;
  thread?: string;
  detach?: boolean;
}

async function sayWhatHoldsItUp(settings: Settings, api: Api, name: string): Promise<void> {
  const zombie = await api.call('getZombie', { params: { zombie: name } });
  // This command would have to call the model itself, and would wait for ever.
  const problem = api.link.isHost && accessProblem(settings.modelAccess, zombie.model);
  if (problem) throw new BadInput(problem);
  progress(warningLines(zombie));
  if (zombie.state === 'stopped') note(`${name} is stopped. The message waits for: zombiectl resume ${name}`);
  else if (zombie.state === 'active' && zombie.waiting > 0) note(`Runs waiting ahead of this one: ${zombie.waiting}.`);
}

async function wasTold(api: Api, run: string, id: string): Promise<boolean> {
  const state = (await api.events(run)).reduce<RunState | undefined>(evolve, undefined);
  return state?.inbox.steers.slice(0, state.inbox.told.steers).some((steer) => steer.id === id) ?? false;
}

export async function steer(settings: Settings, name: string, message: string, options: SteerOptions): Promise<number> {
  const params = zombieParams(name);
  const into = options.run === undefined ? undefined : runIdOf(options.run);
  const thread = options.thread === undefined ? undefined : checkThread(options.thread);
  if (into && thread) throw new BadInput('Give --run or --thread, and not both.');
  const problem = RunMessage.shape.message.safeParse(message).error?.issues[0]?.message;
  if (problem) throw new BadInput(`The message: ${problem}`);
  const body = { message, actor: actorOf(settings), event_id: randomUUID(), run_id: into, thread };

  // With --detach nothing may start here, not even for the moment that it takes to refuse.
  const need = options.detach ? 'read' : into ? 'progress' : 'model';
  const outcome = await Api.use({ ...settings, adopts: into ?? name }, need, async (api): Promise<FollowResult> => {
    if (options.detach) await checkDetachable(api);
    if (!into) await sayWhatHoldsItUp(settings, api, name);
    const sent = api.call('messageZombie', { params, body: { ...body, attended: api.link.isHost } });
    if (thread && !options.detach) return followMessage(settings, api, name, await sent, body.actor);
    // Ctrl-C cancels only a run that this command started.
    using _ = (into ?? thread) ? undefined : cancelOnInterrupt(api, async () => (await sent).run_id, body.actor);
    const { run_id } = await sent;
    if (options.detach) return { record: await api.record(run_id) };
    const followed = await follow(settings, api, run_id, undefined, new Timeline('live', 'whole'));
    if (into && !(await wasTold(api, into, body.event_id))) {
      note(`The run ended before its agent saw the message. "zombiectl events ${name}" shows what became of it.`);
    }
    return followed;
  });
  return reportStarted(outcome, options);
}
