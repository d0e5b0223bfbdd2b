import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager, type JetStreamClient, type JetStreamManager } from '@nats-io/jetstream';
import { errors, type NatsConnection } from '@nats-io/transport-node';
import { isClustered } from './connection';

const AGAIN_MS = 400;
const TRIES = 10;
const READS = 3;

/** Asks again while the earlier tries stay unanswered, and takes the first answer. */
async function firstAnswer<Result>(ask: () => Promise<Result>): Promise<Result> {
  const tries: Promise<{ result: Result }>[] = [];
  while (tries.length < TRIES) {
    tries.push(ask().then((result) => ({ result })));
    const answer = await Promise.race([...tries, sleep(AGAIN_MS, undefined, { ref: false })]);
    if (answer) return answer.result;
  }
  return (await Promise.race(tries)).result;
}

/** A stream that is electing its leader answers nothing, for longer than one request waits. */
async function outlastingElection<Result>(read: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof errors.TimeoutError) || tries === READS) throw error;
    }
  }
}

/** The client's two handles. On a cluster, requests that are safe to repeat survive the loss of a node. */
export async function openJetStream(
  connection: NatsConnection,
  timeout?: number,
): Promise<{ manager: JetStreamManager; client: JetStreamClient }> {
  const manager = await jetstreamManager(connection, { checkAPI: false, ...(timeout && { timeout }) });
  const client = manager.jetstream();
  if (!isClustered(connection)) return { manager, client };
  // Buckets and the object store would each make a manager of their own.
  client.jetstreamManager = (): Promise<JetStreamManager> => Promise.resolve(manager);
  const get = manager.streams.getMessage.bind(manager.streams);
  manager.streams.getMessage = (...request): ReturnType<typeof get> => outlastingElection(() => get(...request));
  // For a while NATS still places new one-replica consumers on a lost node. One that is left over goes by itself.
  const add = manager.consumers.add.bind(manager.consumers);
  manager.consumers.add = (stream, config): ReturnType<typeof add> =>
    config.durable_name ? add(stream, config) : firstAnswer(() => add(stream, { ...config }));
  // A bucket's keys and changes are read through this.
  const push = client.consumers.getPushConsumer.bind(client.consumers);
  client.consumers.getPushConsumer = (stream, options): ReturnType<typeof push> =>
    typeof options === 'object'
      ? firstAnswer(() => push(stream, { ...options, name_prefix: undefined }))
      : push(stream, options);
  return { manager, client };
}
