import { Controller, Get, ServiceUnavailableException } from '@nestjs/common';
import { Bus } from '@zombie/messaging';

@Controller()
export class HealthController {
  constructor(private readonly bus: Bus) {}

  @Get('healthz')
  alive(): { ok: true } {
    return { ok: true };
  }

  @Get('readyz')
  async ready(): Promise<{ ok: true }> {
    await this.bus.streams.at('arrivals', 1).catch(() => {
      throw new ServiceUnavailableException('JetStream does not answer.');
    });
    return { ok: true };
  }
}
