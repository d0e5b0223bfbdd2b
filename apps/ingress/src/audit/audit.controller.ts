import { Readable } from 'node:stream';
import { ConflictException, Controller, Inject, Param, Res } from '@nestjs/common';
import { describeKey, describeProblem, exportLines, PublicKey, storedLog, verifyLog } from '@zombie/audit';
import { RunId } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import type { FastifyReply } from 'fastify';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { Records } from '../runs/records';
import { SETTINGS, type IngressSettings } from '../settings';

const JSON_LINES = 'application/jsonl';

@Controller()
export class AuditController {
  constructor(
    private readonly bus: Bus,
    private readonly records: Records,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/key',
    access: 'read',
    summary: "The public key that verifies this installation's logs",
    response: PublicKey,
  })
  key(): PublicKey {
    return describeKey(this.settings.signer.publicKey);
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/log',
    access: 'read',
    summary: "A run's events exactly as they are stored, unchecked",
    response: JSON_LINES,
  })
  async log(@Param('run', valid(RunId)) run: string, @Res() reply: FastifyReply): Promise<void> {
    await this.records.begun(run);
    const { events } = await storedLog(this.bus, run);
    await reply.type(JSON_LINES).send(Readable.from(events.map((event) => `${JSON.stringify(event)}\n`)));
  }

  @Route({
    method: 'GET',
    path: '/v1/runs/:run/export',
    access: 'read',
    summary: "A run's log and blobs as one signed file",
    response: JSON_LINES,
  })
  async export(@Param('run', valid(RunId)) run: string, @Res() reply: FastifyReply): Promise<void> {
    const { signer } = this.settings;
    await this.records.begun(run);
    const log = await storedLog(this.bus, run);
    const { problem } = await verifyLog(log, signer.publicKey);
    if (problem?.kind === 'damaged') {
      throw new ConflictException(`The stored log of ${run} is damaged. ${describeProblem(problem)}`);
    }
    // A run from before this key can be taken elsewhere, but this key cannot vouch for it.
    const lines = Readable.from(exportLines(log, problem ? undefined : signer), { objectMode: false });
    await reply.type(JSON_LINES).header('content-disposition', `attachment; filename="${run}.jsonl"`).send(lines);
  }
}
