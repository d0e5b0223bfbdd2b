import { Controller } from '@nestjs/common';
import { MessageAccepted } from '@zombie/api';
import { Messages } from '@zombie/orders';
import { Input, Route, type Call } from '../http/route';
import { ThreadSteers } from '../threads/steers';

@Controller()
export class MessagesController {
  constructor(
    private readonly messages: Messages,
    private readonly threads: ThreadSteers,
  ) {}

  @Route('messageZombie')
  async steer(@Input() { params: { zombie }, body, caller, headers }: Call<'messageZombie'>): Promise<MessageAccepted> {
    const { run_id, thread, ...message } = body;
    if (thread !== undefined) return this.threads.send(zombie, thread, message, caller);
    if (run_id) await this.messages.send(run_id, message, caller, zombie);
    return {
      accepted: true,
      run_id: run_id ?? (await this.messages.steer(zombie, message, caller, headers.traceparent)),
    };
  }

  @Route('messageRun')
  async send(@Input() { params: { run }, body, caller }: Call<'messageRun'>): Promise<MessageAccepted> {
    await this.messages.send(run, body, caller);
    return { accepted: true, run_id: run };
  }
}
