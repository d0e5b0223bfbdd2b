import { Controller } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import { SetAsideNotice } from '@zombie/contracts';
import { FromQueue, type Delivery, type Disposition } from '@zombie/messaging';
import { Notification } from '@zombie/notify';
import { z } from 'zod';
import { Courier } from './courier';
import { Outbox } from './outbox';

// Enough that a receiver that hangs does not hold up the others.
const AT_ONCE = 200;

const Queued = z.union([Notification, SetAsideNotice]);

@Controller()
export class NotificationsController {
  constructor(
    private readonly courier: Courier,
    private readonly outbox: Outbox,
  ) {}

  @FromQueue('notifications', Queued, AT_ONCE)
  async deliver(@Payload() queued: z.infer<typeof Queued>, @Ctx() delivery: Delivery): Promise<Disposition> {
    if ('target' in queued) return this.courier.deliver(queued, delivery.draining);
    await this.outbox.postSetAside(queued);
    return 'done';
  }
}
