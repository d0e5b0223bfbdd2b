import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

const turn = setImmediate;
const START = Date.parse('2030-01-15T12:00:00Z');

/** From 0 up to 1. */
function scramble(counter: number) {
  const spread = Math.imul(counter, 0x9e3779b9);
  const mixed = Math.imul(spread ^ (spread >>> 16), 0x85ebca6b);
  const more = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((more ^ (more >>> 16)) >>> 0) / 2 ** 32;
}

/** Whatever can crash or stand still. It runs nothing once it is dead. */
export interface Owner {
  name: string;
  dead?: boolean;
  pausedUntil?: number;
}

interface Task {
  at: number;
  owner: Owner;
  run: (() => void) | undefined;
}

/**
 * One thread, one clock and one source of chance for a whole installation. A task runs with all the promises that it
 * settles before the next begins, so whatever sets a timer or opens a socket meanwhile belongs to that task's owner.
 */
export class World implements Disposable {
  now = START;
  readonly outside: Owner = { name: 'outside' };
  current = this.outside;
  /** Latest first. */
  private readonly tasks: Task[] = [];
  private readonly undo: (() => void)[] = [];
  private state: number;
  /** For Math.random, and set anew for each task: libraries draw on it as their own caches run out, which no seed decides. */
  private noise = 0;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
    this.replaceTime();
    // The NATS client makes an error for most requests, and their stacks would take much of the time.
    this.replace(Error, 'stackTraceLimit', 1);
  }

  get elapsed() {
    return this.now - START;
  }

  random = () => scramble(++this.state);
  chance = (share: number) => this.random() < share;
  between = (low: number, high: number) => low + Math.floor(this.random() * (high - low + 1));
  pick = <Item>(items: readonly Item[]) => items[this.between(0, items.length - 1)]!;

  after(ms: number, owner: Owner, run: () => void) {
    return this.insert({ at: this.now + Math.max(0, Math.ceil(ms)), owner, run });
  }

  sleep = (ms: number) => new Promise<void>((resolve) => this.after(ms, this.current, resolve));

  /** Whether `isDone` came true within `ms`. */
  async runUntil(isDone: () => boolean, ms: number) {
    for (const deadline = this.now + ms; !isDone();) {
      const task = this.tasks.at(-1);
      if (!task || task.at > deadline) return false;
      this.tasks.pop();
      if (!task.run || task.owner.dead) continue;
      if ((task.owner.pausedUntil ?? 0) > task.at) {
        task.at = task.owner.pausedUntil!;
        this.insert(task);
        continue;
      }
      [this.now, this.current] = [task.at, task.owner];
      this.noise = Math.imul(++this.state, 0x01000193);
      task.run();
      await new Promise(turn);
    }
    return true;
  }

  replace<Target extends object>(target: Target, key: keyof Target, value: unknown) {
    const before = target[key];
    Object.assign(target, { [key]: value });
    this.undo.push(() => (target[key] = before));
  }

  [Symbol.dispose]() {
    for (const undo of this.undo.splice(0).reverse()) undo();
    syncBuiltinESMExports();
  }

  private insert(task: Task) {
    this.tasks.splice(this.tasks.findLastIndex(({ at }) => at > task.at) + 1, 0, task);
    return task;
  }

  private replaceTime() {
    const timer = (run: (...args: unknown[]) => void, ms: number, repeats: boolean, args: unknown[]) => {
      const owner = this.current;
      const start = (): Task =>
        this.after(Math.max(ms, 1), owner, () => {
          if (repeats) task = start();
          run(...args);
        });
      let task = start();
      const handle = { cancel: () => void (task.run = undefined), ref: () => handle, unref: () => handle };
      return handle;
    };
    const clear = (real: (handle: never) => void) => (handle?: { cancel?: () => void }) =>
      handle?.cancel ? handle.cancel() : real(handle as never);
    this.replace(globalThis, 'setTimeout', (run: () => void, ms = 0, ...args: unknown[]) =>
      timer(run, ms, false, args),
    );
    this.replace(globalThis, 'setInterval', (run: () => void, ms = 0, ...args: unknown[]) =>
      timer(run, ms, true, args),
    );
    this.replace(globalThis, 'setImmediate', (run: () => void, ...args: unknown[]) => timer(run, 0, false, args));
    this.replace(globalThis, 'clearTimeout', clear(clearTimeout));
    this.replace(globalThis, 'clearInterval', clear(clearInterval));
    this.replace(globalThis, 'clearImmediate', clear(clearImmediate));
    const sleep = (ms: number, value: unknown, { signal }: { signal?: AbortSignal } = {}) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const abort = () => reject(signal?.reason as Error);
        signal?.addEventListener('abort', abort, { once: true });
        timer(() => (signal?.removeEventListener('abort', abort), resolve(value)), ms, false, []);
      });
    this.replace(timers, 'setTimeout', sleep);
    this.replace(timers, 'setImmediate', (value: unknown) => sleep(0, value));
    this.replace(AbortSignal, 'timeout', (ms: number) => {
      const controller = new AbortController();
      timer(() => controller.abort(), ms, false, []);
      return controller.signal;
    });
    const now = () => this.now;
    const VirtualDate = new Proxy(Date, {
      construct: (Real, args) => Reflect.construct(Real, args.length > 0 ? args : [now()]) as object,
      get: (Real, key) => (key === 'now' ? now : Reflect.get(Real, key)),
    });
    this.replace(globalThis, 'Date', VirtualDate);
    this.replace(performance, 'now', () => this.elapsed);
    this.replace(Math, 'random', () => scramble(++this.noise));
    syncBuiltinESMExports();
  }
}
