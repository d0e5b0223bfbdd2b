import { Controller, ServiceUnavailableException } from '@nestjs/common';
import { Bus } from '@zombie/messaging';
import { z } from 'zod';
import { Route } from './route';

const Healthy = z.object({ ok: z.literal(true) });

@Controller()
export class HealthController {
  constructor(private readonly bus: Bus) {}

  @Route({ method: 'GET', path: '/healthz', access: 'open', summary: 'Whether the process is up', response: Healthy })
  alive(): { ok: true } {
    return { ok: true };
  }

  @Route({ method: 'GET', path: '/readyz', access: 'open', summary: 'Whether JetStream answers', response: Healthy })
  async ready(): Promise<{ ok: true }> {
    await this.bus.streams.at('arrivals', 1).catch(() => {
      throw new ServiceUnavailableException('JetStream does not answer.');
    });
    return { ok: true };
  }
}
