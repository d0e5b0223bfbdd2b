import { Controller } from '@nestjs/common';
import { Payload } from '@nestjs/microservices';
import { Signal } from '@zombie/contracts';
import { FromQueue, type Disposition } from '@zombie/messaging';
import { Scheduler } from './scheduler';

@Controller()
export class SchedulerController {
  constructor(private readonly scheduler: Scheduler) {}

  // One at a time, so that runs line up in the order of their triggers.
  @FromQueue('signals', Signal, 1)
  async signal(@Payload() signal: Signal): Promise<Disposition> {
    await this.scheduler.handle(signal);
    return 'done';
  }
}
