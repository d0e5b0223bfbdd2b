import { Controller } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import { Signal } from '@zombie/contracts';
import { FromQueue, type Delivery, type Disposition } from '@zombie/messaging';
import { Scheduler } from './scheduler';

@Controller()
export class SchedulerController {
  constructor(private readonly scheduler: Scheduler) {}

  // One at a time, so that runs line up in the order of their triggers.
  @FromQueue('signals', Signal, 1)
  async signal(@Payload() signal: Signal, @Ctx() delivery: Delivery): Promise<Disposition> {
    await this.scheduler.handle(signal, delivery.attempt > 1);
    return 'done';
  }
}
