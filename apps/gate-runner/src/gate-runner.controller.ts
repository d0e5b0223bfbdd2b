import { Controller } from '@nestjs/common';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import { Job, rpc, RunId } from '@zombie/contracts';
import {
  Answers,
  Bus,
  FromQueue,
  RUN_ENDED,
  RUN_PARKED,
  type Disposition,
  type MessageContext,
} from '@zombie/messaging';
import { GateRunner } from './gate-runner';
import { JobRunner } from './jobs/job-runner';

const JOBS_AT_ONCE = 16;

@Controller()
export class GateRunnerController {
  constructor(
    private readonly bus: Bus,
    private readonly runner: GateRunner,
    private readonly jobRunner: JobRunner,
  ) {}

  @FromQueue('jobs', Job, JOBS_AT_ONCE)
  job(@Payload() job: Job, @Ctx() delivery: MessageContext): Promise<Disposition> {
    return this.runner.take(job, delivery);
  }

  @EventPattern(RUN_ENDED)
  runEnded(run: unknown): Promise<void> {
    return this.runner.discard(RunId.parse(run));
  }

  @EventPattern(RUN_PARKED)
  runParked(run: unknown): Promise<void> {
    return this.jobRunner.rest(RunId.parse(run));
  }

  @Answers(rpc.freeCheckout)
  freeCheckout(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(rpc.freeCheckout, message, ({ run }) => this.jobRunner.discard(run).then(() => ({})));
  }

  @Answers(rpc.diff)
  diff(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(rpc.diff, message, (workspace) => this.jobRunner.onBranch.diff(workspace));
  }
}
