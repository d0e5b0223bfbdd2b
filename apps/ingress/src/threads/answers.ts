import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { AnswerProgress, EntryView } from '@zombie/api';
import { Bus } from '@zombie/messaging';
import { Threads, type StoredEntry, type ThreadRef } from '@zombie/threads';
import { RunSteps } from './run-steps';
import { entryView } from './views';

const PAUSE_MS = { first: 2, longest: 500 };

/** Follows a message to its answer. */
@Injectable()
export class Answers {
  private readonly steps: RunSteps;

  constructor(
    private readonly bus: Bus,
    private readonly threads: Threads,
  ) {
    this.steps = new RunSteps(bus.streams);
  }

  /** Null if `signal` fires first. It looks once even so. */
  async wait(thread: ThreadRef, message: StoredEntry, signal: AbortSignal): Promise<EntryView | null> {
    try {
      for await (const progress of this.follow(thread, message, signal))
        if ('answer' in progress) return progress.answer;
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return null;
  }

  async *follow(thread: ThreadRef, message: StoredEntry, signal: AbortSignal): AsyncGenerator<AnswerProgress> {
    const run = (await this.threads.find(thread))?.run;
    if (!run) return;
    using watch = this.bus.streams.watch('events', run);
    using reader = this.steps.since(run, message.at);
    for (let seen = message.position, pause = PAUSE_MS.first; ;) {
      for await (const step of reader.next()) yield { step };
      for await (const stored of this.threads.after(thread, seen)) {
        if (stored.entry.kind === 'report' && stored.entry.status !== 'WAITING')
          return void (yield { answer: entryView(stored) });
        seen = stored.position;
      }
      if (!reader.state?.lifecycle.ending) await watch.changed(signal);
      else await sleep((pause = Math.min(2 * pause, PAUSE_MS.longest)), undefined, { signal });
    }
  }
}
