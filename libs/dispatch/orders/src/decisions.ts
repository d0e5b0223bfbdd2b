import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '@zombie/access';
import type { DecideApproval } from '@zombie/api';
import { Conflict, type Approval, type Decision } from '@zombie/contracts';
import type { Journal } from '@zombie/event-store';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { withDecision } from '@zombie/run';
import { decideParked, decisionFor, lapseOf } from '@zombie/slots';
import { Vault } from '@zombie/vault';
import { Approvals } from '@zombie/views';

// With no scheduler at work, the log gets the decision later.
const LOG_WAIT_MS = 500;

/** An issued token's name has no space, and what a caller claims never comes last. So nobody can pass for another token. */
function deciderOf({ name }: Caller, { actor, person }: DecideApproval): string {
  if (name === null) return `${person ?? actor ?? 'api'} (server token)`;
  return person === undefined ? name : `${person} (via ${name})`;
}

function conflictOver({ id, status, decided_by, decided_at, reason }: Approval): Conflict {
  const outcomes: Partial<Record<Approval['status'], string>> = {
    expired: 'has expired: nobody had decided',
    withdrawn: `was withdrawn: its run was cancelled by ${decided_by}`,
  };
  const outcome = outcomes[status] ?? `was already ${status} by ${decided_by}`;
  return new Conflict(`${id} ${outcome} at ${decided_at}.${reason ? ` The reason: ${reason}` : ''}`);
}

/** What people say to approvals. The first decision stands. */
@Injectable()
export class Decisions {
  constructor(
    private readonly bus: Bus,
    private readonly approvals: Approvals,
    private readonly registry: Registry,
    private readonly vault: Vault,
  ) {}

  /** Resolves once the decision is on disk. Throws a Conflict that tells the decision, if there is one already. */
  async make(id: string, status: 'approved' | 'denied', body: DecideApproval, caller: Caller): Promise<Approval> {
    const { streams } = this.bus;
    const { event_id = randomUUID() } = body;
    const decided_by = deciderOf(caller, body);
    const reason = body.reason?.trim() ? (await this.vault.read()).mask(body.reason.trim()) : null;
    const { approval, journal } = await this.approvals.find(id);
    const own: Decision = { id, status, decided_by, decided_at: new Date().toISOString(), reason };
    if (journal.state.calls.approval?.id === id) await this.offer(journal, own, event_id);
    for (let leg = journal.state.lifecycle.leg.number + 1; leg > 0; leg--) {
      const stored = await decisionFor(streams, journal.state, leg);
      if (stored?.decision.id !== id) continue;
      const outcome = withDecision(approval, stored.decision);
      const isSame = outcome.status === status && outcome.decided_by === decided_by && outcome.reason === reason;
      if (stored.event_id === event_id && isSame) return outcome;
      throw conflictOver(outcome);
    }
    throw conflictOver(approval);
  }

  /** A cancel or a deadline that came first wins, even if the scheduler has not got to it. */
  private async offer(journal: Journal, own: Decision, event_id: string): Promise<void> {
    const { streams } = this.bus;
    const { run, profile } = journal.state.request;
    const lapse = await lapseOf(streams, journal.state, await this.registry.lastKnown(profile.name));
    using watch = streams.watch('events', run);
    await decideParked(streams, journal, lapse ?? own, event_id);
    // So that whoever looks at the run next does not find it waiting still.
    if (await streams.after('events', run, journal.position)) return;
    await watch.changed(AbortSignal.timeout(LOG_WAIT_MS)).catch(() => undefined);
  }
}
