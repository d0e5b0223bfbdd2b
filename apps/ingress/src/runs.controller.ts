import { Body, Controller, Get, Headers, HttpCode, Param, Post, Query, Res, StreamableFile } from '@nestjs/common';
import { CancelRun, EventQuery, NewRun, rpc, RunId, RunQuery, type RunPage, type RunRecord } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';
import { workspaceOf, type RunEvent } from '@zombie/run';
import type { FastifyReply } from 'fastify';
import { streamEvents } from './event-stream';
import { checked } from './problems';
import { noSuchRun, Records } from './records';
import { Submissions } from './submissions';

const DIFF_MS = 5 * 60_000;
const runId = { transform: (value: unknown): string => checked(RunId, value) };

@Controller('v1/runs')
export class RunsController {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly records: Records,
    private readonly submissions: Submissions,
  ) {}

  @Post()
  @HttpCode(202)
  async create(@Body() body: unknown, @Headers('traceparent') traceparent?: string): Promise<RunRecord> {
    return this.records.get(await this.submissions.submit(checked(NewRun, body), traceparent));
  }

  @Get()
  list(@Query() query: unknown): Promise<RunPage> {
    return this.records.list(checked(RunQuery, query));
  }

  @Get(':run')
  get(@Param('run', runId) run: string): Promise<RunRecord> {
    return this.records.get(run);
  }

  @Post(':run/cancel')
  @HttpCode(202)
  async cancel(@Param('run', runId) run: string, @Body() body: unknown): Promise<RunRecord> {
    const { actor } = checked(CancelRun, body ?? {});
    const record = await this.records.get(run);
    if (!record.ended_at) await this.submissions.cancel(run, actor);
    return record;
  }

  @Get(':run/diff')
  async diff(@Param('run', runId) run: string): Promise<StreamableFile> {
    const { state } = await this.records.journal(run);
    const options = { type: 'text/x-diff' };
    if (!state.snapshot) return new StreamableFile(Buffer.alloc(0), options);
    const patch = await this.bus.calls.once(rpc.diff, workspaceOf(state), { timeoutMs: DIFF_MS });
    return 'text' in patch
      ? new StreamableFile(Buffer.from(patch.text), options)
      : new StreamableFile(await this.bus.blobs.open(patch), options);
  }

  @Get(':run/events')
  async log(
    @Param('run', runId) run: string,
    @Query() query: object,
    @Headers() headers: Record<string, string | undefined>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const resumed = headers['last-event-id'];
    const { cursor, limit } = checked(EventQuery, resumed ? { ...query, cursor: resumed } : query);
    if (!(await this.events.head(run))) throw noSuchRun(run);
    if (headers.accept?.includes('text/event-stream')) {
      return streamEvents(reply.hijack().raw, cursor, (signal) => this.events.follow(run, signal));
    }
    const items: RunEvent[] = [];
    for await (const event of this.events.read(run)) {
      if (items.length === limit) return void reply.send({ items, next_cursor: String(event.seq - 1) });
      if (event.seq > cursor) items.push(event);
    }
    void reply.send({ items, next_cursor: null });
  }
}
