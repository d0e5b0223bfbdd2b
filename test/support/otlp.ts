import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';

// The fields of opentelemetry/proto/collector/trace/v1 that the tests read.
const Request = protobuf
  .parse(
    `syntax = "proto3";
    message Request { repeated ResourceSpans resource_spans = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
    message Resource { repeated KeyValue attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
      fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
      repeated KeyValue attributes = 9; Status status = 15;
    }
    message Status { int32 code = 3; }
    message KeyValue { string key = 1; AnyValue value = 2; }
    message ArrayValue { repeated AnyValue values = 1; }
    message AnyValue {
      oneof value {
        string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
        ArrayValue array_value = 5;
      }
    }`,
  )
  .root.lookupType('Request');

type Value = Record<string, unknown> & { arrayValue?: { values: Value[] } };
type Pairs = { key: string; value: Value }[];

export interface ReceivedSpan {
  trace: string;
  id: string;
  parent: string | undefined;
  name: string;
  kind: number;
  failed: boolean;
  began: number;
  ended: number;
  attributes: Record<string, unknown>;
  resource: Record<string, unknown>;
}

const valueOf = (value: Value): unknown =>
  value.arrayValue?.values.map(valueOf) ?? ('intValue' in value ? Number(value.intValue) : Object.values(value)[0]);
const recordOf = (pairs: Pairs = []) => Object.fromEntries(pairs.map(({ key, value }) => [key, valueOf(value)]));
const hex = (id: string | Buffer | undefined) => (typeof id === 'string' ? id : id?.toString('hex')) || undefined;
const millis = (nanos: string) => Number(BigInt(nanos) / 1_000_000n);

/** A collector on loopback, for OTLP over HTTP and over gRPC. With `hangs`, it answers no HTTP request. */
export async function startCollector({ hangs = false } = {}) {
  const spans: ReceivedSpan[] = [];
  const requests: { type: string | undefined; authorization: unknown; body: Buffer }[] = [];

  function take(request: (typeof requests)[number]) {
    const { type, body } = request;
    requests.push(request);
    const { resourceSpans } =
      type === 'application/json'
        ? JSON.parse(body.toString())
        : Request.toObject(Request.decode(body), { longs: String });
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const span of scopeSpans.flatMap((scope: { spans: unknown[] }) => scope.spans)) {
        spans.push({
          ...{ trace: hex(span.traceId)!, id: hex(span.spanId)!, parent: hex(span.parentSpanId) },
          ...{ name: span.name, kind: span.kind, failed: span.status?.code === 2 },
          ...{ began: millis(span.startTimeUnixNano), ended: millis(span.endTimeUnixNano) },
          ...{ attributes: recordOf(span.attributes), resource: recordOf(resource.attributes) },
        });
      }
    }
  }

  const http = createServer((request, response) => {
    if (request.url !== '/v1/traces') return void response.writeHead(404).end();
    const { 'content-type': type, authorization } = request.headers;
    buffer(request).then(
      (body) => {
        take({ type, authorization, body });
        if (!hangs) response.end(type === 'application/json' ? '{}' : '');
      },
      () => response.destroy(),
    );
  }).listen(0, '127.0.0.1');
  await once(http, 'listening');

  const grpc = new Server();
  const same = (bytes: Buffer) => bytes;
  const answer: handleUnaryCall<Buffer, Buffer> = ({ request, metadata }, reply) => {
    take({ type: 'application/grpc', authorization: metadata.get('authorization')[0], body: request });
    reply(null, Buffer.alloc(0));
  };
  grpc.register('/opentelemetry.proto.collector.trace.v1.TraceService/Export', answer, same, same, 'unary');
  const grpcPort = await new Promise<number>((resolve) =>
    grpc.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_, port) => resolve(port)),
  );

  onTestFinished(() => {
    grpc.forceShutdown();
    http.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  return { url, grpcUrl: `http://127.0.0.1:${grpcPort}`, spans, requests };
}
