import { Body, Controller, Headers, Param } from '@nestjs/common';
import { MessageAccepted, RunId, RunMessage, ZombieMessage, ZombieName } from '@zombie/contracts';
import { Who } from '../http/authentication';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import type { Caller } from '../http/tokens';
import { Messages } from './messages';

@Controller()
export class MessagesController {
  constructor(private readonly messages: Messages) {}

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/messages',
    access: 'trigger',
    summary: 'Wake a zombie with a message, or with run_id send it into that run',
    status: 202,
    body: ZombieMessage,
    response: MessageAccepted,
  })
  async steer(
    @Param('zombie', valid(ZombieName)) zombie: string,
    @Body() body: unknown,
    @Who() caller: Caller,
    @Headers('traceparent') traceparent?: string,
  ): Promise<MessageAccepted> {
    const { run_id, ...message } = checked(ZombieMessage, body);
    if (run_id) await this.messages.send(run_id, message, caller, zombie);
    return { accepted: true, run_id: run_id ?? (await this.messages.steer(zombie, message, caller, traceparent)) };
  }

  @Route({
    method: 'POST',
    path: '/v1/runs/:run/messages',
    access: 'admin',
    summary: 'Send a message into a run that is in progress or in line',
    status: 202,
    body: RunMessage,
    response: MessageAccepted,
  })
  async send(
    @Param('run', valid(RunId)) run: string,
    @Body() body: unknown,
    @Who() caller: Caller,
  ): Promise<MessageAccepted> {
    await this.messages.send(run, checked(RunMessage, body), caller);
    return { accepted: true, run_id: run };
  }
}
