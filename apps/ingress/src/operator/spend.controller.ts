import { Controller, Res } from '@nestjs/common';
import { CSV } from '@zombie/api';
import type { SpendReport } from '@zombie/contracts';
import { spendCsv, SpendReports } from '@zombie/views';
import type { FastifyReply } from 'fastify';
import { Input, Route, type Call } from '../http/route';

@Controller()
export class SpendController {
  constructor(private readonly reports: SpendReports) {}

  @Route('getSpend')
  get(@Input() { query }: Call<'getSpend'>): Promise<SpendReport> {
    return this.reports.report(query);
  }

  @Route('getSpendCsv')
  async csv(@Input() { query }: Call<'getSpendCsv'>, @Res() reply: FastifyReply): Promise<void> {
    const text = await spendCsv(await this.reports.report(query));
    await reply.type(`${CSV}; charset=utf-8`).send(text);
  }
}
