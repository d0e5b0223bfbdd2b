import type { KV } from '@nats-io/kv';
import AsyncLock from 'async-lock';
import type { z } from 'zod';
import { unlessConflict } from './conflict';
import type { StreamReader } from './reader';

const stopReading = (entries: { stop(): void }): void => entries.stop();

/** A key-value bucket of JSON documents. */
export class Bucket<Value> {
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private recreate: (() => Promise<unknown>) | undefined;

  constructor(
    private readonly kv: KV,
    private readonly reader: StreamReader,
    private readonly schema: z.ZodType<Value>,
  ) {}

  /** For an index, which may be deleted under a running process: it is then made anew, and reads as empty. */
  recreatedBy(create: () => Promise<unknown>): this {
    this.recreate = create;
    return this;
  }

  async get(key: string): Promise<Value | undefined> {
    return (await this.surviving(() => this.entry(key))).value;
  }

  async put(key: string, value: Value): Promise<void> {
    await this.surviving(() => this.kv.put(key, JSON.stringify(value)));
  }

  async delete(key: string): Promise<void> {
    await this.surviving(() => this.kv.purge(key));
  }

  async keys(filter: string): Promise<string[]> {
    const keys: string[] = [];
    const found = await this.surviving(() => this.reader.hedged(() => this.kv.keys(filter), stopReading));
    for await (const key of found) keys.push(key);
    return keys;
  }

  /** Gives every key, and then a key each time that any process writes it, until `signal` fires. */
  async *changes(signal: AbortSignal): AsyncGenerator<string> {
    const entries = await this.reader.hedged(() => this.kv.watch({ headers_only: true }), stopReading);
    const stop = (): void => entries.stop();
    signal.addEventListener('abort', stop);
    try {
      if (!signal.aborted) for await (const { key } of entries) yield key;
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }

  /**
   * Reads, decides and writes, and starts over if another process wrote in between. A decision with no `value` writes
   * nothing. This process's own updates of a key take turns, so they do not race each other.
   */
  update<Result>(
    key: string,
    decide: (value: Value | undefined) => Promise<{ value?: Value; result: Result }>,
  ): Promise<Result> {
    const attempt = async (): Promise<Result> => {
      for (;;) {
        const { value: before, revision } = await this.entry(key);
        const { value, result } = await decide(before);
        if (value === undefined) return result;
        if (await unlessConflict(this.kv.put(key, JSON.stringify(value), { previousSeq: revision }))) return result;
      }
    };
    return this.lock.acquire(key, () => this.surviving(attempt));
  }

  /**
   * An `update` for a key that many want at once. Whatever is asked of the key while it is busy is decided together,
   * with one read and one synced write.
   */
  sharedUpdate<Ask, Result>(
    decide: (key: string, value: Value | undefined, asks: readonly Ask[]) => Promise<{ value?: Value; result: Result }>,
  ): (key: string, ask: Ask) => Promise<Result> {
    const open = new Map<string, { asks: Ask[]; result: Promise<Result> }>();
    const begin = (key: string): { asks: Ask[]; result: Promise<Result> } => {
      const asks: Ask[] = [];
      const close = (): void => void (open.get(key)?.asks === asks && open.delete(key));
      const result = this.update(key, (value) => {
        close();
        return decide(key, value, asks);
      });
      return { asks, result: result.finally(close) };
    };
    return (key, ask) => {
      const batch = open.get(key) ?? begin(key);
      open.set(key, batch);
      batch.asks.push(ask);
      return batch.result;
    };
  }

  /** Does work that needs the bucket. If that fails on an index, the index is made anew and the work done again. */
  async surviving<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      // NATS has several ways to say that a bucket is gone, and silence is one.
      if (!this.recreate) throw error;
      await this.recreate();
      return work();
    }
  }

  private async entry(key: string): Promise<{ value: Value | undefined; revision: number }> {
    const entry = await this.reader.retryDuringElection(() => this.kv.get(key));
    const value = entry?.operation === 'PUT' ? this.schema.parse(entry.json()) : undefined;
    return { value, revision: entry?.revision ?? 0 };
  }
}
