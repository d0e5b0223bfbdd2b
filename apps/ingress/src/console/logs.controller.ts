import { Controller, Headers, Inject, Param, Query, Res } from '@nestjs/common';
import { describeKey, describeProblem, storedLog, verifyLog } from '@zombie/audit';
import { RunId, Verification } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { RunEvent } from '@zombie/run';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { sendStream } from '../http/event-stream';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import { Records } from '../runs/records';
import { SETTINGS, type IngressSettings } from '../settings';
import { feed } from './feed';

/** `after` is the id of the last message that the client has. */
const FeedQuery = z.strictObject({ after: z.coerce.number().int().min(0).default(0) });
const Batch = z.array(RunEvent);

@Controller()
export class LogsController {
  constructor(
    private readonly bus: Bus,
    private readonly records: Records,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/feed',
    access: 'read',
    summary: "A run's events in batches, and then as they come",
    query: FeedQuery,
    events: Batch,
  })
  async feed(
    @Param('run', valid(RunId)) run: string,
    @Query() query: object,
    @Res() reply: FastifyReply,
    @Headers('last-event-id') resumed?: string,
  ): Promise<void> {
    const { after } = checked(FeedQuery, resumed ? { ...query, after: resumed } : query);
    await this.records.begun(run);
    await sendStream(reply.hijack().raw, (signal) => feed(this.bus.streams, run, after, signal));
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/verification',
    access: 'read',
    summary: "Check a run's log against this installation's key",
    response: Verification,
  })
  async verify(@Param('run', valid(RunId)) run: string): Promise<Verification> {
    const { publicKey } = this.settings.signer;
    await this.records.begun(run);
    const report = await verifyLog(await storedLog(this.bus, run), publicKey);
    const problem = report.problem && describeProblem(report.problem);
    return Verification.parse({ ...report, problem, key: describeKey(publicKey).base64 });
  }
}
