import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { AnswerProgress, EntryView } from '@zombie/api';
import { EventStore } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { Threads, type StoredEntry, type ThreadRef } from '@zombie/threads';
import { AnswerSearch } from './answer-search';
import { stepsSince, type Start, type StepReader } from './run-steps';

const START_KEPT_MS = 30_000;
const PAUSE_MS = { least: 2, most: 500 };

/** A report follows its run's end in a moment, and so does a resume. The longer that takes, the less often this looks. */
const pause = (since: number, signal: AbortSignal): Promise<void> =>
  sleep(Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, (Date.now() - since) / 4)), undefined, { signal });

/** Follows a message to its answer. */
@Injectable()
export class Answers {
  /** By message, how its thread's run stood just before it. */
  private readonly starts = new Map<string, Start>();

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly registry: Registry,
    private readonly threads: Threads,
  ) {}

  /** Notes where the run stands before `add` adds the message with this id, for a sender who goes on to follow it. */
  async expect(thread: ThreadRef, id: string, add: () => Promise<boolean>): Promise<boolean> {
    const run = (await this.threads.find(thread))?.run;
    const start = run ? await this.events.load(run) : undefined;
    if (!(await add())) return false;
    if (start) {
      const key = `${run} ${id}`;
      this.starts.set(key, start);
      setTimeout(() => this.starts.delete(key), START_KEPT_MS).unref();
    }
    return true;
  }

  /** Null if `signal` fires first. It looks once even so. */
  async wait(thread: ThreadRef, message: StoredEntry, signal: AbortSignal): Promise<EntryView | null> {
    try {
      for await (const next of this.follow(thread, message, signal, false)) if ('answer' in next) return next.answer;
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return null;
  }

  /** What the thread's run does from the message on, and then the answer. Rejects when `signal` fires. */
  async *follow(
    thread: ThreadRef,
    message: StoredEntry,
    signal: AbortSignal,
    withSteps = true,
  ): AsyncGenerator<AnswerProgress> {
    const search = new AnswerSearch(this.bus.streams, this.threads, this.registry, thread, message);
    for (const since = Date.now(); !(await search.look()) && !search.run;) await pause(since, signal);
    // A run that cannot go on leaves its messages to a new one.
    for (let run: string | undefined; search.run && search.run !== run;) {
      run = search.run;
      const steps = stepsSince(this.bus.streams, run, message.at, this.starts.get(`${run} ${message.id}`));
      yield* this.inRun(run, search, withSteps ? steps : () => [], signal);
    }
    if (search.answer) yield { answer: search.answer };
  }

  private async *inRun(
    run: string,
    search: AnswerSearch,
    newSteps: StepReader,
    signal: AbortSignal,
  ): AsyncGenerator<AnswerProgress> {
    using watch = this.bus.streams.watch('events', run);
    for (let since = Date.now(); ; await search.look()) {
      const isLast = search.answer !== undefined || search.run !== run;
      for await (const { step, leg } of newSteps()) {
        // This may be for a later message.
        if (step.event.type === 'run_resumed') await search.look();
        if (search.answer?.entry.kind === 'report' && search.run === run && leg > search.answer.entry.leg) return;
        yield { step };
      }
      if (isLast) return;
      if ((await this.events.head(run))?.ended) await pause(since, signal);
      else since = await watch.changed(signal).then(() => Date.now());
    }
  }
}
