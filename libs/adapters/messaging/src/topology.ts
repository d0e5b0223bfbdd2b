import {
  AckPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  RetentionPolicy,
  StoreCompression,
  type JetStreamManager,
  type StreamConfig,
} from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';

/** A message whose holder has been silent this long goes to another worker. */
export const LEASE_MS = 6000;

/** Each stream holds the subjects `zombie.<its name>.…`. */
const streams = {
  /** `.<run>`: one message a commit. NATS 2.10 can damage a compressed block that it deletes from, and only the mending of an embedded store does. */
  events: { announced: true, compressed: true },
  /** `.<zombie>.<run>`: every accepted run, in order. It is both the waiting line and the list of runs. */
  arrivals: { consumed: true },
  /** `.<zombie>.<outcome>`: what became of each trigger. The runs themselves are kept for good. */
  receipts: { newest: 10_000 },
  /** `.<run>.<message>` */
  inbox: { announced: true },
  /** `.<zombie>.<thread>.<entry>` */
  threads: {},
  /** `.<zombie>.<thread>.<task>`, for ingress. */
  thread_work: { queue: true },
  /** `.<run>.<job>`: kept until the run ends. */
  results: { announced: true },
  /** `.<run or zombie>`, for the scheduler. */
  signals: { queue: true },
  /** The scheduler's timers: `.<zombie>.<run>` for an approval, `._.<run>` for a held run, `.__.<provider>` for probes. */
  parked: { queue: true },
  /** `.<run>.<stage>`, for the executor. */
  work: { queue: true },
  /** `.<run>.<job>`, for the gate-runner. */
  jobs: { queue: true },
  /** `.<zombie>.<id>`, for the executor. `._.<id>` is of an outage, or a run's message that was set aside. */
  notifications: { queue: true },
} as const;

type Streams = typeof streams;
type Having<Flag> = { [Name in keyof Streams]: Streams[Name] extends Flag ? Name : never }[keyof Streams];
export type StreamName = keyof Streams;
export type QueueName = Having<{ queue: true } | { consumed: true }>;
export type AnnouncedName = Having<{ announced: true }>;

/** All that a gate-runner may know of. */
export const GATE_RUNNER_STREAMS: readonly StreamName[] = ['events', 'inbox', 'results', 'jobs'];

const DAY_MS = 24 * 60 * 60_000;

/** The buckets that ingress makes for the others, and how long an entry stays in each (0 is for good). */
export const OTHERS_BUCKETS = {
  accounts: 0,
  caps: 0,
  schedules: 0,
  outages: 0,
  memory: 0,
  memory_forgets: 30 * DAY_MS,
  notified: 30 * DAY_MS,
  set_aside: 0,
  tries: DAY_MS,
};

export const WORKERS = 'workers';

export const streamOf = (name: StreamName): string => `ZOMBIE_${name.toUpperCase()}`;
export const subjectOf = (name: StreamName, key: string): string => `zombie.${name}.${key}`;
/** Where the server says that a message has been stored. */
export const announcementOf = (name: string, key: string): string => `zombie.stored.${name}.${key}`;

/** Told to every gate-runner, so that each drops its checkouts. */
export const RUN_ENDED = 'zombie.broadcast.run-ended';
export const RUN_PARKED = 'zombie.broadcast.run-parked';

export async function ensure(find: Promise<unknown>, missing: number, create: () => Promise<unknown>): Promise<void> {
  try {
    await find;
  } catch (error) {
    if (!(error instanceof JetStreamApiError && error.code === missing)) throw error;
    await create();
  }
}

async function ensureStream(manager: JetStreamManager, name: StreamName, replicas: number): Promise<void> {
  const flags: { queue?: true; consumed?: true; announced?: true; compressed?: true; newest?: number } = streams[name];
  const stream = streamOf(name);
  const subject = subjectOf(name, '>');
  const config: Partial<StreamConfig> = {
    subjects: [subject],
    allow_direct: true,
    num_replicas: replicas,
    ...(flags.queue && { retention: RetentionPolicy.Workqueue }),
    ...(flags.compressed && { compression: StoreCompression.S2 }),
    ...(flags.newest && { max_msgs_per_subject: flags.newest }),
    ...(flags.announced && { republish: { src: subject, dest: announcementOf(name, '>'), headers_only: true } }),
  };
  await ensure(manager.streams.info(stream), JetStreamApiCodes.StreamNotFound, () =>
    manager.streams.add({ ...config, name: stream }),
  );
  if (!flags.queue && !flags.consumed) return;
  await ensure(manager.consumers.info(stream, WORKERS), JetStreamApiCodes.ConsumerNotFound, () =>
    manager.consumers.add(stream, {
      durable_name: WORKERS,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(LEASE_MS),
      // Each worker takes only what it has room for, so no limit across workers is needed.
      max_ack_pending: -1,
    }),
  );
}

/** Creates what is missing and leaves the rest as the operator has it. A consumer has as many replicas as its stream. */
export async function ensureStreams(
  manager: JetStreamManager,
  replicas: number,
  names: readonly StreamName[] = Object.keys(streams) as StreamName[],
): Promise<void> {
  await Promise.all(names.map((name) => ensureStream(manager, name, replicas)));
}

/** For streams that were made on one server, or with a lower setting. None is ever given fewer. */
export async function raiseReplicas(manager: JetStreamManager, replicas: number): Promise<void> {
  for await (const { config } of manager.streams.list()) {
    if (!/^(ZOMBIE|KV_zombie|OBJ_zombie)_/.test(config.name) || config.num_replicas >= replicas) continue;
    await manager.streams.update(config.name, { num_replicas: replicas });
  }
}
