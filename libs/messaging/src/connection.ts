import { connect, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { BadInput, messageOf } from '@zombie/contracts';

/** The client ignores credentials in a URL, so they are taken out of it. Several URLs are separated by commas. */
export function connectionOptions(natsUrl: string): ConnectionOptions {
  const urls = natsUrl
    .split(',')
    .map((each) => URL.parse(each.includes('://') ? each.trim() : `nats://${each.trim()}`));
  const [first] = urls;
  if (!first || urls.includes(null)) {
    throw new BadInput(
      'NATS_URL is not a URL. Write it as nats://user:password@host:4222, with any "/", "@" or "," in the password percent-encoded.',
    );
  }
  const [user, pass] = [decodeURIComponent(first.username), decodeURIComponent(first.password)];
  return {
    servers: urls.flatMap((url) => url?.host ?? []),
    ...(pass ? { user, pass } : user && { token: user }),
    ...(first.protocol === 'tls:' && { tls: {} }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
    // By default the client captures a stack trace for every request.
    noAsyncTraces: true,
  };
}

export async function connectNats(options: ConnectionOptions): Promise<NatsConnection> {
  const where = `NATS at ${String(options.servers)}`;
  const connection = await connect(options).catch((error: unknown) => {
    throw new Error(`Cannot reach ${where}: ${messageOf(error)}. Check NATS_URL and that the server is running.`);
  });
  const { version = '0', jetstream } = connection.info ?? {};
  if (jetstream && version.localeCompare('2.10', 'en', { numeric: true }) >= 0) return connection;
  await connection.close();
  throw new Error(
    `${where} is version ${version}${jetstream ? '' : ' without JetStream'}. Use 2.10 or newer, with JetStream.`,
  );
}

/** A direct get is the cheaper read, but in a cluster it may be answered by a replica that is behind. */
export const mayReadDirectly = (connection: NatsConnection): boolean => !connection.info?.cluster;
