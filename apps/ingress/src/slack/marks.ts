import type { Bucket, Bus } from '@zombie/messaging';
import { z } from 'zod';

const DAY_MS = 24 * 60 * 60_000;
const KEPT_MS = 30 * DAY_MS;

/** An older message that was missed stays missed: whoever wrote it no longer expects it to be acted on. */
export const LONGEST_CATCH_UP_MS = 3 * DAY_MS;

const heardKey = (credential: string): string => `heard.${Buffer.from(credential).toString('base64url')}`;

/** How far Slack has been read. Each value is a time. */
export class Marks {
  private constructor(private readonly bucket: Bucket<number>) {}

  static async open(bus: Bus): Promise<Marks> {
    return new Marks(await bus.bucket('slack', z.number(), KEPT_MS));
  }

  /** Moves on to `ms` the time up to which all is dealt with, and gives that time. For a new credential it is now. */
  heard(credential: string, ms = 0): Promise<number> {
    return this.bucket.update(heardKey(credential), (known) => {
      const value = Math.max(known ?? Date.now(), ms);
      return Promise.resolve({ ...(value !== known && { value }), result: value });
    });
  }

  /** What is said while no zombie listens is not caught up on. */
  async forgetAllBut(credentials: readonly string[]): Promise<void> {
    const kept = credentials.map(heardKey);
    for (const key of await this.bucket.keys('heard.*')) if (!kept.includes(key)) await this.bucket.delete(key);
  }

  async isSettled(message: string): Promise<boolean> {
    return (await this.bucket.get(`settled.${message}`)) !== undefined;
  }

  /** Notes that a message was taken or refused. True for the first process to say so. */
  settle(message: string): Promise<boolean> {
    return this.bucket.update(`settled.${message}`, (known) =>
      Promise.resolve(known === undefined ? { value: Date.now(), result: true } : { result: false }),
    );
  }
}
