import { useMutation, useQueryClient } from '@tanstack/react-query';
import type { Approval } from '@zombie/contracts';
import { APPROVAL_TONES, approvalOutcome, capitalised, counted, inWords } from '@zombie/narrate';
import { Check, X } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { actor, api, ApiError, newEventId, poller } from '../api/client';
import { POLL_MS, useLive } from '../api/queries';
import { useMayDecide } from '../api/session';
import { json } from '../ui/format';
import { countHidden } from '../ui/hidden';
import { Notice } from '../ui/states';
import { Badge } from '../ui/status';
import { CallInput, Folded, Revealed } from '../ui/text';
import { When } from '../ui/time';

// A click that was meant for what stood here before must not approve a call that nobody has read.
const ARMS_AFTER_MS = 600;

export const outcomeOf = (approval: Approval): string => capitalised(approvalOutcome(approval).text);

type Verb = 'approve' | 'deny';

/** The loser of two deciders gets the decision that stands. */
async function decide(
  id: string,
  verb: Verb,
  reason: string,
  event_id: string,
): Promise<{ decided: Approval; isLate: boolean }> {
  try {
    return {
      decided: await api.call(verb, {
        params: { id },
        body: { reason: reason.trim() || undefined, event_id, actor: actor() },
      }),
      isLate: false,
    };
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    return { decided: await poller.call('getApproval', { params: { id } }), isLate: true };
  }
}

function Decide({ isBusy, onDecide }: { isBusy: boolean; onDecide: (verb: Verb, reason: string) => void }): ReactNode {
  const [reason, setReason] = useState('');
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMS_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  const disabled = isBusy || !isArmed;
  return (
    <div className="decide">
      <input
        aria-label="Reason"
        placeholder="Reason (optional)"
        maxLength={4000}
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <button className="button" disabled={disabled} onClick={() => onDecide('deny', reason)}>
        <X />
        Deny
      </button>
      <button className="button primary" disabled={disabled} onClick={() => onDecide('approve', reason)}>
        <Check />
        Approve
      </button>
    </div>
  );
}

/** The call is never cut or scrolled, so nothing can be pushed out of sight. */
export function ApprovalCard({
  approval: given,
  namesRun = true,
  onLate,
}: {
  approval: Approval;
  namesRun?: boolean;
  onLate?: (decided: Approval) => void;
}): ReactNode {
  const client = useQueryClient();
  const mayDecide = useMayDecide();
  const [eventId] = useState(newEventId);
  const decision = useMutation({
    async mutationFn([verb, reason]: [Verb, string]) {
      const outcome = await decide(given.id, verb, reason, eventId);
      if (outcome.isLate) onLate?.(outcome.decided);
      return outcome;
    },
    onSettled: () => void client.invalidateQueries({ queryKey: ['listApprovals'] }),
  });
  const approval = decision.data?.decided ?? given;
  const { run_id, zombie, title, tool, input, explanation, status, requested_at, expires_at, decided_at, reason } =
    approval;
  const hidden = countHidden([tool, input]);
  return (
    <article className="card approval" data-tone={APPROVAL_TONES[status]} aria-label={`Call of ${tool} by ${zombie}`}>
      <div className="approval-head">
        <h2>
          {zombie} asks to call{' '}
          <code>
            <Revealed text={tool} />
          </code>
        </h2>
        <Badge tone={APPROVAL_TONES[status]}>{inWords(status)}</Badge>
        <span className="dotted quiet">
          {namesRun && <Link href={`/runs/${run_id}`}>{title}</Link>}
          <span>
            asked <When at={requested_at} />
          </span>
          {status === 'pending' && (
            <span>
              expires <When at={expires_at} />
            </span>
          )}
        </span>
      </div>
      {explanation.trim() && (
        <blockquote>
          <span className="quiet">The agent says</span>
          <span className="prose">
            <Revealed text={explanation.trim()} />
          </span>
        </blockquote>
      )}
      <CallInput input={input} />
      {hidden > 0 && (
        <Notice tone="bad">
          This call has {counted(hidden, 'invisible or direction-changing character')}, spelled out above.
        </Notice>
      )}
      <Folded summary="The call as JSON">
        <div className="code exact">
          <Revealed text={json({ tool, input })} />
        </div>
      </Folded>
      {decision.error && (
        <Notice tone="bad" role="alert">
          {decision.error.message}
        </Notice>
      )}
      {status !== 'pending' ? (
        <Notice tone={decision.data?.isLate ? 'warning' : APPROVAL_TONES[status]} role="status">
          {decision.data?.isLate && 'Your decision came too late. '}
          {outcomeOf(approval)} {decided_at && <When at={decided_at} />}
          {reason ? `: ${reason}` : '.'}
        </Notice>
      ) : mayDecide ? (
        <Decide isBusy={decision.isPending} onDecide={(...order) => decision.mutate(order)} />
      ) : (
        <p className="quiet">Only an approver or an admin can decide this.</p>
      )}
    </article>
  );
}

/** A decision may reach the log a while after it is made, so the approval itself is asked. */
function Asked({ approval, onLate }: { approval: Approval; onLate: (decided: Approval) => void }): ReactNode {
  const { data } = useLive('getApproval', { params: { id: approval.id } }, POLL_MS.quick);
  return <ApprovalCard approval={data ?? approval} namesRun={false} onLate={onLate} />;
}

/** On a run's page, where the card goes as soon as the run moves on. Who was quicker must still be told. */
export function AskedHere({ approval }: { approval: Approval | null }): ReactNode {
  const [lost, setLost] = useState<Approval>();
  return (
    <>
      {lost && lost.id !== approval?.id && (
        <Notice tone="warning" role="alert">
          Your decision on {lost.tool} came too late. {outcomeOf(lost)}.
        </Notice>
      )}
      {approval && <Asked key={approval.id} approval={approval} onLate={setLost} />}
    </>
  );
}
