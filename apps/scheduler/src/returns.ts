import { Injectable } from '@nestjs/common';
import type { Resumption } from '@zombie/contracts';
import { EventStore, Fenced } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';
import { present, type EventBody } from '@zombie/run';
import { dropCancel, legOf, type Return } from '@zombie/zombies';

/** Writes to a run's log why it is back in line. Nobody holds a run that has ended or is parked. */
@Injectable()
export class Returns {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
  ) {}

  /** Safe to repeat. */
  async log(run: string, origin: Return): Promise<void> {
    const journal = present(await this.events.load(run), 'beginning');
    if (journal.state.leg.number >= legOf(origin)) return;
    journal.add(
      'decision' in origin
        ? { type: 'approval_decided', data: origin.decision }
        : await this.resumed(run, origin.resumption),
    );
    await journal.commit().catch((error: unknown) => {
      if (!(error instanceof Fenced)) throw error;
    });
  }

  private async resumed(run: string, resumption: Resumption): Promise<EventBody> {
    const { streams } = this.bus;
    await dropCancel(streams, run);
    const inbox_position = (await streams.last('inbox', `${run}.*`))?.position ?? 0;
    return { type: 'run_resumed', data: { ...resumption, inbox_position } };
  }
}
