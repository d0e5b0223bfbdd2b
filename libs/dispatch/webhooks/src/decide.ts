import type { WebhookTrigger } from '@zombie/contracts';
import { isOnZombieBranch } from './branches';
import type { WebhookDelivery } from './delivery';
import { envelopeOf, failedRunProblem } from './failed-run';
import { eventsProblem, groupingOf, ungroupedReason, type Grouping } from './filters';
import { forkProblem } from './forks';
import { matchProblem } from './match';
import { personToCheck, type Person } from './people';
import { eventIdOf } from './senders/generic';
import type { WebhookSummary } from './senders/sender';
import { sha256, type Proven } from './signature';
import { senderOf, sourceOf } from './verify';

export interface WebhookContext {
  trigger: WebhookTrigger;
  /** Empty for a sender with a bearer token. */
  proof: Proven;
  hasRepo: boolean;
  /** Set on the route for failed workflow runs: the payload paths that `repo.base` names. */
  envelope?: { kept: readonly string[] };
}

export type WebhookDecision = Pick<WebhookSummary, 'event' | 'answer'> &
  (
    | { kind: 'filter'; reason: string; challenge?: string }
    | {
        kind: 'offer';
        identity: string | undefined;
        text: string;
        grouping: Grouping | undefined;
        /** Why it joins none of its trigger's groups. */
        ungrouped: string | undefined;
        /** It is filtered after all if the zombie posted these words. */
        unlessOwn: string | undefined;
        /** Or if this person has no write access. */
        person: Person | undefined;
      }
  );

export const ownReason = (why: string): string => `${why} Set own_events: true to be woken by such events.`;

function identityOf(
  { trigger, proof }: WebhookContext,
  delivery: WebhookDelivery,
  id: string | undefined,
): string | undefined {
  // Ids are each sender's own, so two senders may use the same one.
  if (trigger.signature) {
    const signed = proof.id ?? id;
    if (signed) return `signed ${trigger.signature.secret_ref} ${signed}`;
    return `body ${sha256(proof.stamp ? `${proof.stamp}:` : '', delivery.body)}`;
  }
  const { payload } = delivery.content(senderOf(trigger).sendsForms);
  const given = delivery.header('idempotency-key') ?? eventIdOf(payload);
  return given && `bearer ${sourceOf(trigger)} ${given}`;
}

/** What one trigger makes of a delivery whose sender is proved. Throws a BadInput for a body that cannot be read. */
export function decideWebhook(situation: WebhookContext, delivery: WebhookDelivery): WebhookDecision {
  const { trigger, hasRepo, envelope } = situation;
  const sender = senderOf(trigger);
  const content = delivery.content(sender.sendsForms);
  const { payload } = content;
  const { event, answer, ping, challenge, id, posted, text, ...reading } = sender.read(content, delivery);
  if (ping) return { kind: 'filter', event, answer, challenge, reason: 'It is a ping, and its sender is verified.' };

  const own = isOnZombieBranch(payload) ? 'It is on a branch that a zombie made.' : reading.own;
  const reason =
    (envelope && failedRunProblem(event, payload)) ??
    eventsProblem(trigger.events, event) ??
    matchProblem(trigger.match, payload) ??
    (hasRepo ? forkProblem(payload) : undefined) ??
    (own && !trigger.own_events ? ownReason(own) : undefined);
  if (reason) return { kind: 'filter', event, answer, reason };
  const ungrouped = trigger.group && ungroupedReason(trigger.group, payload);
  return {
    kind: 'offer',
    event,
    answer,
    identity: identityOf(situation, delivery, id),
    text: envelope ? envelopeOf(payload, delivery.at, envelope.kept) : (text ?? content.text),
    grouping: trigger.group && !ungrouped ? groupingOf(trigger.group, payload) : undefined,
    ungrouped,
    unlessOwn: trigger.own_events ? undefined : posted,
    person: personToCheck(trigger, payload),
  };
}
