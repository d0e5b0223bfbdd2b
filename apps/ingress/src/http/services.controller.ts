import { Controller } from '@nestjs/common';
import { presenceOf, ServiceReport, WORKERS } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { Route } from './route';

const ANSWER_MS = 2000;

@Controller()
export class ServicesController {
  constructor(private readonly bus: Bus) {}

  @Route({
    method: 'GET',
    path: '/v1/services',
    access: 'read',
    summary: 'Which services do not answer',
    response: ServiceReport,
  })
  async report(): Promise<ServiceReport> {
    const answers = await Promise.allSettled(
      WORKERS.map((name) => this.bus.calls.once(presenceOf(name), {}, { timeoutMs: ANSWER_MS })),
    );
    return { missing: WORKERS.filter((_, index) => answers[index]?.status === 'rejected') };
  }
}
