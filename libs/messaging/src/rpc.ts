import { setTimeout as sleep } from 'node:timers/promises';
import { ClientProxyFactory, RpcException, Transport, type ClientProxy } from '@nestjs/microservices';
import type { ConnectionOptions } from '@nats-io/transport-node';
import { messageOf, type Blobs, type Rpc } from '@zombie/contracts';
import { inSpan, type Tracer } from '@zombie/telemetry';
import { firstValueFrom, fromEvent, NEVER, takeUntil, timeout } from 'rxjs';
import { z } from 'zod';
import { Sender, unwrap, wrap, type Envelope } from './envelope';

/** No instance of the service answered. */
export class Unanswered extends Error {}

const Failed = z.object({ failed: z.string() });
const Sent = z.object({ sender: Sender });
const ATTEMPT_MS = 10_000;
const PAUSE_MS = 250;

export const createProxy = (options: ConnectionOptions): ClientProxy =>
  ClientProxyFactory.create({ transport: Transport.NATS, options });

/** Request and reply over Nest's NATS transport, with both directions validated. */
export class Calls {
  constructor(
    private readonly proxy: ClientProxy,
    private readonly blobs: Blobs,
    private readonly tracer: Tracer | undefined,
    private readonly sender: Sender | undefined,
  ) {}

  async once<Request extends z.ZodType, Reply extends z.ZodType>(
    { subject, reply }: Rpc<Request, Reply>,
    request: z.infer<Request>,
    { timeoutMs = ATTEMPT_MS, signal }: { timeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<z.infer<Reply>> {
    const replies = this.proxy.send<unknown>(subject, { ...(await wrap(this.blobs, request)), sender: this.sender });
    signal?.throwIfAborted();
    const given = replies.pipe(timeout(timeoutMs), takeUntil(signal ? fromEvent(signal, 'abort') : NEVER));
    const received = await firstValueFrom(given).catch((error: unknown) => {
      signal?.throwIfAborted();
      const failed = Failed.safeParse(error).data?.failed;
      throw failed === undefined ? new Unanswered(`Nobody answers ${subject}: ${messageOf(error)}`) : new Error(failed);
    });
    return unwrap(this.blobs, reply, received);
  }

  /** Waits for a service that is down, until `signal` fires. */
  async persistently<Request extends z.ZodType, Reply extends z.ZodType>(
    rpc: Rpc<Request, Reply>,
    request: z.infer<Request>,
    signal: AbortSignal,
  ): Promise<z.infer<Reply>> {
    for (;;) {
      try {
        return await this.once(rpc, request, { signal });
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        await sleep(PAUSE_MS, undefined, { signal });
      }
    }
  }

  /** The serving side. */
  async answer<Request extends z.ZodType, Reply extends z.ZodType>(
    { subject, request }: Rpc<Request, Reply>,
    received: unknown,
    handle: (request: z.infer<Request>) => z.infer<Reply> | Promise<z.infer<Reply>>,
  ): Promise<Envelope> {
    const reply = async (): Promise<Envelope> =>
      wrap(this.blobs, await handle(await unwrap(this.blobs, request, received)));
    const sender = this.tracer && Sent.safeParse(received).data?.sender;
    try {
      if (!sender) return await reply();
      const span = { name: subject.replace('zombie.rpc.', ''), kind: 'SERVER', parent: sender.traceparent } as const;
      return await inSpan(this.tracer, { ...span, attributes: { 'zombie.run': sender.run } }, reply);
    } catch (error) {
      throw new RpcException({ failed: messageOf(error) });
    }
  }

  /** To everyone who is listening now. */
  async broadcast(subject: string, value: unknown): Promise<void> {
    await firstValueFrom(this.proxy.emit(subject, value), { defaultValue: undefined });
  }
}
