import { Body, Controller, Headers, Param, Query, Res, StreamableFile } from '@nestjs/common';
import {
  CancelRun,
  DiffQuery,
  EventQuery,
  ForkRun,
  NewRun,
  ResumeRun,
  rpc,
  RunId,
  RunQuery,
  RunPage,
  RunRecord,
} from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';
import { EventPage, stateAt, workspaceOf, RunEvent } from '@zombie/run';
import type { FastifyReply } from 'fastify';
import { Who } from '../http/authentication';
import { streamEvents } from '../http/event-stream';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import type { Caller } from '../http/tokens';
import { Forks } from './forks';
import { Outcome, OutcomeQuery, Outcomes } from './outcomes';
import { Records } from './records';
import { Resumes } from './resumes';
import { Submissions } from './submissions';

const DIFF_MS = 5 * 60_000;
const runId = valid(RunId);

@Controller()
export class RunsController {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly forks: Forks,
    private readonly outcomes: Outcomes,
    private readonly records: Records,
    private readonly resumes: Resumes,
    private readonly submissions: Submissions,
  ) {}

  @Route({
    method: 'POST',
    path: '/v1/runs',
    access: 'admin',
    summary: 'Start a run on a repo',
    status: 202,
    body: NewRun,
    response: RunRecord,
  })
  async create(
    @Body(valid(NewRun)) body: NewRun,
    @Who() caller: Caller,
    @Headers('traceparent') traceparent?: string,
  ): Promise<RunRecord> {
    return this.records.get(await this.submissions.submit({ ...body, actor: caller.name ?? body.actor }, traceparent));
  }

  @Route({
    method: 'GET',
    path: '/v1/runs',
    access: 'read',
    summary: 'List runs, newest first',
    query: RunQuery,
    response: RunPage,
  })
  list(@Query() query: unknown): Promise<RunPage> {
    return this.records.list(checked(RunQuery, query));
  }

  @Route({ method: 'GET', path: '/v1/runs/:run', access: 'read', summary: "A run's record", response: RunRecord })
  get(@Param('run', runId) run: string): Promise<RunRecord> {
    return this.records.get(run);
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/outcome',
    access: 'read',
    summary: 'How a run ended, after waiting for that if asked to',
    query: OutcomeQuery,
    response: Outcome,
  })
  outcome(
    @Param('run', runId) run: string,
    @Query() query: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    return this.outcomes.of(run, checked(OutcomeQuery, query).wait, reply.raw);
  }

  @Route({
    method: 'POST',
    path: '/v1/runs/:run/cancel',
    access: 'admin',
    summary: 'Cancel a run',
    status: 202,
    body: CancelRun,
    response: RunRecord,
  })
  async cancel(@Param('run', runId) run: string, @Body() body: unknown, @Who() caller: Caller): Promise<RunRecord> {
    const { actor } = checked(CancelRun, body ?? {});
    const record = await this.records.get(run);
    if (!record.ended_at) await this.submissions.cancel(run, caller.name ?? actor);
    return record;
  }

  @Route({
    method: 'POST',
    path: '/v1/runs/:run/resume',
    access: 'admin',
    summary: 'Go on with a run that has ended',
    status: 202,
    body: ResumeRun,
    response: RunRecord,
  })
  async resume(@Param('run', runId) run: string, @Body() body: unknown, @Who() caller: Caller): Promise<RunRecord> {
    const order = checked(ResumeRun, body ?? {});
    await this.resumes.order(run, { ...order, actor: caller.name ?? order.actor });
    return this.records.get(run);
  }

  @Route({
    method: 'POST',
    path: '/v1/runs/:run/fork',
    access: 'admin',
    summary: 'Start a new run from a step of this one',
    status: 202,
    body: ForkRun,
    response: RunRecord,
  })
  async fork(
    @Param('run', runId) run: string,
    @Body(valid(ForkRun)) body: ForkRun,
    @Who() caller: Caller,
    @Headers('traceparent') traceparent?: string,
  ): Promise<RunRecord> {
    return this.records.get(await this.forks.start(run, { ...body, actor: caller.name ?? body.actor }, traceparent));
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/diff',
    access: 'read',
    summary: "A run's changes as a patch, now or after one of its events",
    query: DiffQuery,
    response: 'text/x-diff',
  })
  async diff(@Param('run', runId) run: string, @Query() query: unknown): Promise<StreamableFile> {
    const { at } = checked(DiffQuery, query);
    await this.records.begun(run);
    const events = await this.events.all(run);
    const state = stateAt(events, at ?? events.length);
    const options = { type: 'text/x-diff' };
    if (!state.snapshot) return new StreamableFile(Buffer.alloc(0), options);
    const patch = await this.bus.calls.once(rpc.diff, workspaceOf(state), { timeoutMs: DIFF_MS });
    return 'text' in patch
      ? new StreamableFile(Buffer.from(patch.text), options)
      : new StreamableFile(await this.bus.blobs.open(patch), options);
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/events',
    access: 'read',
    summary: "A run's log, or with Accept: text/event-stream its events as they come",
    query: EventQuery,
    response: EventPage,
    events: RunEvent,
  })
  async log(
    @Param('run', runId) run: string,
    @Query() query: object,
    @Headers() headers: Record<string, string | undefined>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const resumed = headers['last-event-id'];
    const { cursor, limit } = checked(EventQuery, resumed ? { ...query, cursor: resumed } : query);
    await this.records.begun(run);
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
