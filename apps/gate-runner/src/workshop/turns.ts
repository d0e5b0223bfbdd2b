type Line = { last: Promise<unknown>; stop: AbortController };

/** Runs one key's tasks one at a time, and different keys' at once. */
export class Turns {
  private readonly lines = new Map<string, Line>();

  /** A task that is aborted while it waits rejects at once. One under way rejects when it has stopped. */
  take<T>(key: string, signal: AbortSignal, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { last: before, stop } = this.lines.get(key) ?? { last: Promise.resolve(), stop: new AbortController() };
    const either = AbortSignal.any([signal, stop.signal]);
    const result = unlessAborted(before, either).then(() => task(either));
    this.append(key, Promise.allSettled([before, result]), stop);
    return result;
  }

  /** Aborts the key's tasks, and runs this one once they have stopped. Later tasks wait for it. */
  interrupt(key: string, reason: Error, task: () => Promise<void>): Promise<void> {
    const line = this.lines.get(key);
    line?.stop.abort(reason);
    const result = (line?.last ?? Promise.resolve()).then(task);
    this.append(key, Promise.allSettled([result]), new AbortController());
    return result;
  }

  private append(key: string, last: Promise<unknown>, stop: AbortController): void {
    this.lines.set(key, { last, stop });
    void last.then(() => this.lines.get(key)?.last === last && this.lines.delete(key));
  }
}

async function unlessAborted(waiting: Promise<unknown>, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  let wake = (): void => undefined;
  await new Promise<unknown>((resolve) => {
    wake = () => resolve(undefined);
    signal.addEventListener('abort', wake);
    void waiting.then(resolve);
  });
  signal.removeEventListener('abort', wake);
  signal.throwIfAborted();
}
