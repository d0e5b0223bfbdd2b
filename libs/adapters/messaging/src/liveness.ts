import type { NatsConnection } from '@nats-io/transport-node';

const ANSWER_MS = 1000;

/** `disk` is a run's wait for room, which a full disk could not record. `checkout` is an agent's, with its sandbox. `thread` is a task of one. */
type Kind = 'run' | 'job' | 'disk' | 'checkout' | 'thread';

/**
 * Tells a live worker from a dead one. A lease also runs out when its queue has no leader to take heartbeats, and a
 * worker that wakes finds deliveries that have since gone to another. Core NATS has no leader, and still answers.
 */
export class Liveness {
  constructor(private readonly connection: NatsConnection) {}

  /** Answers for this work until it is disposed of. */
  hold(kind: Kind, key: string): Disposable {
    const subscription = this.connection.subscribe(`zombie.holding.${kind}.${key}`, {
      callback: (error, message) => void (error ?? message.respond()),
    });
    return { [Symbol.dispose]: () => subscription.unsubscribe() };
  }

  /** Only a hint that spares work: a wrong "no" leads to a takeover, which is safe. */
  isHeld(kind: Kind, key: string): Promise<boolean> {
    return this.connection.request(`zombie.holding.${kind}.${key}`, '', { timeout: ANSWER_MS }).then(
      () => true,
      () => false,
    );
  }
}
