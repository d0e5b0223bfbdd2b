import { Injectable } from '@nestjs/common';
import type { SetAsideView } from '@zombie/api';
import type { SetAsideMessage } from '@zombie/contracts';
import { Bus, SetAside } from '@zombie/messaging';

function effectOf({ queue, subject, run }: SetAsideMessage, zombie: string | null): string {
  if (queue === 'trigger') return 'The trigger has not started its run.';
  if (queue === 'notifications') return 'A notification has not been delivered.';
  if (queue === 'thread_work')
    return `The thread ${subject.split('.')[3]} may have messages or posts that wait until someone next writes there.`;
  if (!run || !zombie) return 'No run is known to wait for it.';
  if (queue === 'jobs') return `${run} was told that the job failed.`;
  if (queue === 'parked') return `${run} may wait for ever for its approval or its provider.`;
  if (queue === 'arrivals') return `${run} may not start.`;
  return `${run} stands still, and keeps any slot and budget that it holds of ${zombie}.`;
}

/** Says of each message that was set aside whose it is, and what it holds up. */
@Injectable()
export class SetAsideViews {
  constructor(
    private readonly bus: Bus,
    private readonly setAside: SetAside,
  ) {}

  async list(): Promise<SetAsideView[]> {
    const views: SetAsideView[] = [];
    for (const message of await this.setAside.list()) views.push(await this.of(message));
    return views;
  }

  async of({ id, at, queue, subject, run, cause, tries, error }: SetAsideMessage): Promise<SetAsideView> {
    const message = { id, at, queue, subject, run, cause, tries, error };
    const key = run ? (await this.bus.streams.last('arrivals', `*.${run}`))?.key : subject.split('.')[2];
    const zombie = key?.split('.')[0] ?? null;
    return { ...message, zombie, effect: effectOf(message, zombie) };
  }

  /** For a zombie's status. */
  async warningsFor(zombie: string): Promise<string[]> {
    return (await this.list())
      .filter((view) => view.zombie === zombie)
      .slice(0, 5)
      .map(({ id, effect }) => `A message was set aside. ${effect} See "zombiectl set-aside show ${id}".`);
  }
}
