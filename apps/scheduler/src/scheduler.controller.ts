import { Controller } from '@nestjs/common';
import { Payload } from '@nestjs/microservices';
import { Arrival, Signal } from '@zombie/contracts';
import { FromQueue, type Disposition } from '@zombie/messaging';
import { Scheduler } from './scheduler';

// The order of runs is that of the arrivals stream, whatever order these are handled in.
const AT_ONCE = 256;

@Controller()
export class SchedulerController {
  constructor(private readonly scheduler: Scheduler) {}

  @FromQueue('arrivals', Arrival, AT_ONCE)
  async arrival(@Payload() arrival: Arrival): Promise<Disposition> {
    await this.scheduler.arrive(arrival);
    return 'done';
  }

  @FromQueue('signals', Signal, AT_ONCE)
  async signal(@Payload() signal: Signal): Promise<Disposition> {
    await this.scheduler.handle(signal);
    return 'done';
  }
}
