import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Inject, Res } from '@nestjs/common';
import { CSV } from '@zombie/api';
import type { SpendReport } from '@zombie/contracts';
import { Background, CONTEXT, type RunningService, type ServiceContext } from '@zombie/messaging';
import { spendCsv, SpendReports } from '@zombie/views';
import type { FastifyReply } from 'fastify';
import { Input, Route, type Call } from '../http/route';

const CATCH_UP_MS = 15_000;

@Controller()
export class SpendController extends Background {
  constructor(
    private readonly reports: SpendReports,
    @Inject(CONTEXT) private readonly context: ServiceContext,
  ) {
    super();
  }

  @Route('getSpend')
  get(@Input() { query }: Call<'getSpend'>): Promise<SpendReport> {
    return this.reports.report(query);
  }

  @Route('getSpendCsv')
  async csv(@Input() { query }: Call<'getSpendCsv'>, @Res() reply: FastifyReply): Promise<void> {
    const text = await spendCsv(await this.reports.report(query));
    await reply.type(`${CSV}; charset=utf-8`).send(text);
  }

  /** So that a report finds little left to do. */
  protected start(): RunningService | undefined {
    if (!this.context.alwaysOn) return undefined;
    const stopping = new AbortController();
    const keeping = this.keepIndex(stopping.signal);
    return { close: () => (stopping.abort(), keeping) };
  }

  private async keepIndex(signal: AbortSignal): Promise<void> {
    const warn = (err: unknown): void => this.context.log.warn({ err }, 'could not index the spend');
    while (await sleep(CATCH_UP_MS, true, { signal }).catch(() => false)) {
      await this.reports.index.catchUp(signal).catch(warn);
    }
  }
}
