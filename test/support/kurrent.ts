import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as grpc from '@grpc/grpc-js';
import { onTestFinished } from 'vitest';
import { scratch } from './repo';

// The messages are the official client's own generated code.
const require = createRequire(import.meta.url);
const generated = (name: string) => require(`@kurrent/kurrentdb-client/generated/kurrentdb/protocols/v1/${name}`);
const { BatchAppendResp, ReadResp } = generated('streams_pb');
const { StreamsService } = generated('streams_grpc_pb');
const { SupportedMethod, SupportedMethods } = generated('serverfeatures_pb');
const { ServerFeaturesService } = generated('serverfeatures_grpc_pb');
const { Status } = generated('status_pb');
const shared = generated('shared_pb');
const { Any } = require('google-protobuf/google/protobuf/any_pb');
const { Empty } = require('google-protobuf/google/protobuf/empty_pb');

const MAX_APPEND_BYTES = 1024 * 1024;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export interface Kept {
  stream: string;
  revision: number;
  id: string;
  type: string;
  contentType: string;
  data: Buffer;
  metadata: Buffer;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the generated code has no types on this path
type Message = any;

const nameOf = (identifier: Message) => Buffer.from(identifier.getStreamName_asU8()).toString();

function refusal(code: grpc.status, name: string, details: Message) {
  const any = new Any();
  any.pack(details.serializeBinary(), `event_store.client.${name}`);
  return new BatchAppendResp().setError(new Status().setCode(code).setMessage(name).setDetails(any));
}

function failure(code: grpc.status, fields: Record<string, string>) {
  const metadata = new grpc.Metadata();
  for (const [name, value] of Object.entries(fields)) metadata.set(name, value);
  return { code, details: fields.exception, metadata };
}

function certificates() {
  const cwd = scratch();
  writeFileSync(join(cwd, 'names'), 'subjectAltName=DNS:localhost,IP:127.0.0.1');
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
  for (const command of [
    `req -x509 ${key} -keyout ca.key -out ca.crt -subj /CN=authority -days 2`,
    `req ${key} -keyout node.key -out node.csr -subj /CN=localhost`,
    'x509 -req -in node.csr -CA ca.crt -CAkey ca.key -CAcreateserial -extfile names -out node.crt -days 2',
  ])
    execFileSync('openssl', command.split(' '), { cwd, stdio: 'ignore' });
  const pair = { private_key: readFileSync(join(cwd, 'node.key')), cert_chain: readFileSync(join(cwd, 'node.crt')) };
  return { authority: join(cwd, 'ca.crt'), credentials: grpc.ServerCredentials.createSsl(null, [pair]) };
}

/** KurrentDB's gRPC protocol on loopback, with the server's rules for revisions, repeated ids, sizes and logins. */
export class KurrentDouble {
  /** Every record in the order of writing, like $all. */
  readonly all: Kept[] = [];
  readonly tombstones = new Set<string>();
  /** Takes calls, and answers none. */
  hangs = false;
  appends = 0;
  /** Asked before each append. `lose` stores it and breaks the call, `refuse` only breaks the call. */
  fault: (stream: string) => 'lose' | 'refuse' | undefined = () => undefined;
  private readonly streams = new Map<string, Kept[]>();
  private readonly tls;
  private server: grpc.Server | undefined;
  private port = 0;

  private constructor(private readonly password?: string) {
    this.tls = password ? certificates() : undefined;
  }

  /** With a password it has TLS, without which the client sends no login. */
  static async start(password?: string) {
    const double = new KurrentDouble(password);
    await double.up();
    onTestFinished(() => double.down());
    return double;
  }

  get url() {
    return this.urlWith(this.password);
  }

  urlWith(password?: string) {
    const login = password ? `admin:${encodeURIComponent(password)}@` : '';
    const options = this.tls ? `tlsCAFile=${this.tls.authority}` : 'tls=false';
    return `kurrentdb://${login}${this.tls ? 'localhost' : '127.0.0.1'}:${this.port}?${options}`;
  }

  records(stream: string) {
    return this.streams.get(stream) ?? [];
  }

  /** As if restored from a backup that had the first `count` records. */
  restore(count: number) {
    const kept = this.all.splice(0).slice(0, count);
    this.streams.clear();
    for (const record of kept) this.keep(record);
  }

  async up() {
    const server = (this.server = new grpc.Server());
    const batchAppend = new SupportedMethod()
      .setServiceName('event_store.client.streams.streams')
      .setMethodName('batchappend');
    server.addService(ServerFeaturesService, {
      getSupportedMethods: (_: Message, answer: grpc.sendUnaryData<Message>) => {
        if (this.hangs) return;
        answer(null, new SupportedMethods().setEventStoreServerVersion('25.0.0').setMethodsList([batchAppend]));
      },
    });
    server.addService(StreamsService, { read: this.read, batchAppend: this.batchAppend });
    const credentials = this.tls?.credentials ?? grpc.ServerCredentials.createInsecure();
    this.port = await new Promise((resolve, reject) =>
      server.bindAsync(`127.0.0.1:${this.port}`, credentials, (error, port) => (error ? reject(error) : resolve(port))),
    );
  }

  down() {
    this.server?.forceShutdown();
    this.server = undefined;
  }

  private admits(call: Message) {
    const login = `Basic ${Buffer.from(`admin:${this.password}`).toString('base64')}`;
    if (!this.password || call.metadata.get('authorization')[0] === login) return true;
    call.emit('error', failure(grpc.status.UNAUTHENTICATED, {}));
    return false;
  }

  private keep(record: Kept) {
    if (!this.streams.has(record.stream)) this.streams.set(record.stream, []);
    this.records(record.stream).push(record);
    this.all.push(record);
  }

  private readonly batchAppend = (call: Message) => {
    if (!this.admits(call)) return;
    const pending = new Map<string, { options: Message; messages: Message[] }>();
    let broken = false;
    call.on('end', () => call.end());
    call.on('data', (request: Message) => {
      if (this.hangs || broken) return;
      const key = request.getCorrelationId().getString();
      const append = pending.get(key) ?? { options: request.getOptions(), messages: [] as Message[] };
      append.messages.push(...request.getProposedMessagesList());
      if (!request.getIsFinal()) return void pending.set(key, append);
      pending.delete(key);
      const identifier = append.options.getStreamIdentifier();
      const fault = this.fault(nameOf(identifier));
      const answer = fault === 'refuse' ? undefined : this.append(append.options, append.messages);
      if ((broken = fault !== undefined)) call.emit('error', failure(grpc.status.UNAVAILABLE, {}));
      else call.write(answer.setCorrelationId(request.getCorrelationId()).setStreamIdentifier(identifier));
    });
  };

  private append(options: Message, messages: Message[]) {
    this.appends++;
    const stream = nameOf(options.getStreamIdentifier());
    const current = this.records(stream).length - 1;
    const expected = options.hasNoStream() ? -1 : options.hasStreamPosition() ? +options.getStreamPosition() : current;
    const records = messages.map((message, index) => ({
      stream,
      revision: expected + 1 + index,
      id: message.getId().getString(),
      type: message.getMetadataMap().get('type'),
      contentType: message.getMetadataMap().get('content-type'),
      data: Buffer.from(message.getData_asU8()),
      metadata: Buffer.from(message.getCustomMetadata_asU8()),
    }));
    if (records.some(({ id, type, contentType }) => !UUID.test(id) || !type || !contentType)) {
      return refusal(grpc.status.INVALID_ARGUMENT, 'BadRequest', new shared.BadRequest());
    }
    const bytes = records.reduce(
      (sum, each) => sum + each.data.length + each.metadata.length + each.type.length * 2,
      0,
    );
    if (bytes > MAX_APPEND_BYTES) {
      const details = new shared.MaximumAppendSizeExceeded().setMaxappendsize(MAX_APPEND_BYTES);
      return refusal(grpc.status.INVALID_ARGUMENT, 'MaximumAppendSizeExceeded', details);
    }
    if (this.tombstones.has(stream)) return refusal(grpc.status.NOT_FOUND, 'StreamDeleted', new shared.StreamDeleted());
    // A repeat succeeds only if every one of its ids is already in its place.
    if (expected === current) records.forEach((record) => this.keep(record));
    else if (!records.every(({ id, revision }) => this.records(stream)[revision]?.id === id)) {
      const wrong = new shared.WrongExpectedVersion();
      if (current < 0) wrong.setCurrentNoStream(new Empty());
      else wrong.setCurrentStreamRevision(String(current));
      if (expected < 0) wrong.setExpectedNoStream(new Empty());
      else wrong.setExpectedStreamPosition(String(expected));
      return refusal(grpc.status.ALREADY_EXISTS, 'WrongExpectedVersion', wrong);
    }
    const success = new BatchAppendResp.Success().setCurrentRevision(String(expected + records.length));
    return new BatchAppendResp().setSuccess(success);
  }

  private readonly read = (call: Message) => {
    if (this.hangs || !this.admits(call)) return;
    const options = call.request.getOptions();
    const range = options.getStream();
    const identifier = range.getStreamIdentifier();
    const stream = nameOf(identifier);
    if (this.tombstones.has(stream)) {
      const fields = { exception: 'stream-deleted', 'stream-name': stream };
      return void call.emit('error', failure(grpc.status.FAILED_PRECONDITION, fields));
    }
    const records = this.records(stream);
    if (records.length === 0) {
      call.write(new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier)));
    }
    const from = range.hasEnd() ? records.length : range.hasRevision() ? +range.getRevision() : 0;
    const count = +options.getCount();
    const backwards = options.getReadDirection() === 1;
    for (const record of backwards
      ? records
          .slice(0, from + 1)
          .slice(-count)
          .reverse()
      : records.slice(from, from + count)) {
      const event = new ReadResp.ReadEvent.RecordedEvent()
        .setId(new shared.UUID().setString(record.id))
        .setStreamIdentifier(identifier)
        .setStreamRevision(String(record.revision))
        .setData(record.data)
        .setCustomMetadata(record.metadata);
      const system = { type: record.type, 'content-type': record.contentType, created: `${Date.now()}0000` };
      for (const [name, value] of Object.entries(system)) event.getMetadataMap().set(name, value);
      call.write(new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event).setNoPosition(new shared.Empty())));
    }
    call.end();
  };
}
