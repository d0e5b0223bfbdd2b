import type { NatsConnection } from '@nats-io/transport-node';

const turns = new WeakMap<NatsConnection, Promise<unknown>>();

/**
 * Resolves at the end of this turn of the event loop. What is sent then leaves in one write, where the NATS client
 * would make one for each callback of the turn.
 */
export function together(connection: NatsConnection): Promise<unknown> {
  const turn = turns.get(connection) ?? new Promise((resolve) => setImmediate(() => resolve(turns.delete(connection))));
  turns.set(connection, turn);
  return turn;
}
