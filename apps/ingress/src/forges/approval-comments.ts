import { Injectable } from '@nestjs/common';
import { codeOfApproval } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { ThreadMessages } from '@zombie/orders';
import { fitsInPost, type Intent, type Thread } from '@zombie/threads';
import { ForgeRefusals } from './refusals';
import type { Step } from './step';

/** `/approve` and `/deny`. */
@Injectable()
export class ApprovalComments {
  constructor(
    private readonly events: EventStore,
    private readonly messages: ThreadMessages,
    private readonly refusals: ForgeRefusals,
  ) {}

  /** The code keeps a late comment from approving a later call, which its writer has not seen. */
  async decide(step: Step, thread: Thread, { status, code, reason }: Intent & { kind: 'decide' }): Promise<void> {
    const { repo, item, done, identity } = step;
    const calls = thread.run ? (await this.events.load(thread.run))?.state.calls : undefined;
    const approval = [calls?.approval, ...(calls?.decided ?? [])].find(
      (each) => each && codeOfApproval(each.id) === code,
    );
    // Other bots and other zombies take these commands too.
    if (!approval && (!calls?.approval || /^\w{4}-\d+$/.test(code ?? ''))) return;
    if (!repo.trigger.approvers.includes(done.by.login.toLowerCase())) {
      const why = `${done.by.login} is not among the zombie's approvers, so this decides nothing.`;
      return (await repo.trusts(done.by)) ? this.refusals.answer(step, why) : this.refusals.refuse(step, why);
    }
    if (await this.refusals.refuseEcho(step)) return;
    if (!approval) {
      const waiting = codeOfApproval(calls?.approval?.id ?? '');
      return this.refusals.answer(step, `Name the call: \`/approve ${waiting}\` or \`/deny ${waiting}\`.`);
    }
    if (status === 'approved' && !fitsInPost(approval))
      return this.refusals.answer(step, 'That call is too long to be shown here, so it cannot be approved here.');
    const decision = {
      approval: approval.id,
      status,
      person: repo.actorOf(done.by),
      reason,
      place: repo.placeOf(item),
    };
    await this.messages.decide(thread, identity, decision);
  }
}
