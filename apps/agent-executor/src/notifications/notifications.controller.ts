import { Controller } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import { FromQueue, type Delivery, type Disposition } from '@zombie/messaging';
import { Notification } from '@zombie/notify';
import { Courier } from './courier';

// Enough that a receiver that hangs does not hold up the others.
const AT_ONCE = 200;

@Controller()
export class NotificationsController {
  constructor(private readonly courier: Courier) {}

  @FromQueue('notifications', Notification, AT_ONCE)
  deliver(@Payload() notification: Notification, @Ctx() delivery: Delivery): Promise<Disposition> {
    return this.courier.deliver(notification, delivery.draining);
  }
}
