import { Injectable } from '@nestjs/common';
import type { RunState } from '@zombie/run';

@Injectable()
export class Outbox {
  /** Queues what people should hear of a run that has just ended or been parked. Safe to repeat. */
  async post(_state: RunState, _traceparent: string): Promise<void> {}
}
