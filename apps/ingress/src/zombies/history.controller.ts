import { Controller, Param, Query, Res } from '@nestjs/common';
import { LogQuery, ReceiptPage, ReceiptQuery, ZombieName } from '@zombie/contracts';
import { LogPage } from '@zombie/run';
import { noSuchZombie, Registry } from '@zombie/zombies';
import type { FastifyReply } from 'fastify';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import { Lines } from './lines';
import { Logs } from './logs';
import { Receipts } from './receipts';

// Shorter than proxies wait.
const LOG_WAIT_MS = 20_000;
const zombieName = valid(ZombieName);

/** What a zombie has done, which outlives it. */
@Controller()
export class HistoryController {
  constructor(
    private readonly registry: Registry,
    private readonly lines: Lines,
    private readonly receipts: Receipts,
    private readonly logs: Logs,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/events',
    access: 'read',
    summary: "What became of a zombie's triggers, newest first",
    query: ReceiptQuery,
    response: ReceiptPage,
  })
  async events(@Param('zombie', zombieName) zombie: string, @Query() query: unknown): Promise<ReceiptPage> {
    await this.known(zombie);
    return this.receipts.page(zombie, checked(ReceiptQuery, query));
  }

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/logs',
    access: 'read',
    summary: "The events of a zombie's recent runs, or with a cursor the next ones, which it waits for",
    query: LogQuery,
    response: LogPage,
  })
  async log(
    @Param('zombie', zombieName) zombie: string,
    @Query() query: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<LogPage> {
    const { cursor } = checked(LogQuery, query);
    const enough = new AbortController();
    const timer = setTimeout(() => enough.abort(), LOG_WAIT_MS);
    reply.raw.once('close', () => enough.abort());
    try {
      await this.known(zombie);
      return await (cursor ? this.logs.after(zombie, Number(cursor), enough.signal) : this.logs.recent(zombie));
    } finally {
      clearTimeout(timer);
    }
  }

  /** A profile that was only ever given to `zombiectl run` has a history too. */
  private async known(zombie: string): Promise<void> {
    if (!(await this.registry.lastKnown(zombie)) && !(await this.lines.end(zombie))) throw noSuchZombie(zombie);
  }
}
