import type { IncomingMessage } from 'node:http';
import { HttpException, Injectable } from '@nestjs/common';
import { mayAccess, Tokens, type Caller } from '@zombie/access';
import {
  limits,
  messageOf,
  NotFound,
  ZombieName,
  type DeclaredTrigger,
  type WebhookTrigger,
  type Zombie,
} from '@zombie/contracts';
import { Refusals, Triggers } from '@zombie/orders';
import { noSuchZombie, Registry } from '@zombie/registry';
import { Vault, WrongKey, type Credential, type Mask } from '@zombie/vault';
import { mayBeSigned, senderOf, sourceOf, verify, WebhookDelivery, type Proven } from '@zombie/webhooks';
import { Bodies, tooLarge } from './bodies';

/** The last part of the URL for failed workflow runs. */
export const GITHUB = 'github';

const UNVERIFIED_BYTES = 4 * limits.payloadBytes;

// All that a stranger is told, whether or not the zombie exists.
const UNVERIFIED =
  'The delivery is not verified. Sign it, or send "Authorization: Bearer <token>" if the trigger has no signature. ' +
  '"zombiectl events <zombie>" gives the reason.';

const FORBIDDEN = 'This token may not trigger this zombie. Check the name in the URL, or use another token.';

/** What is wrong with the vault goes to the log, since the sender may be a stranger. */
function unavailable(cause: unknown): never {
  throw cause instanceof WrongKey ? new HttpException('Try again later.', 503, { cause }) : cause;
}

/** The webhook of a forge trigger. */
export type ForgeHook = WebhookTrigger & { isForge: true };

/** A delivery whose sender is proved, for at least one of the zombie's triggers. */
export interface Admitted {
  zombie: Zombie;
  delivery: WebhookDelivery;
  proofs: { trigger: WebhookTrigger; proof: Proven }[];
  mask: Mask;
}

/** `unknown` when it could have been meant for several sources, or for none. */
export function actorOf(...triggers: WebhookTrigger[]): string {
  const [source, other] = new Set(triggers.map(sourceOf));
  return `webhook:${source && !other ? source : 'unknown'}`;
}

/** Gitea and Forgejo sign as GitHub does. */
function hookOf(trigger: DeclaredTrigger): ForgeHook[] {
  if (trigger.type !== 'forge' || !trigger.secret_ref) return [];
  const signature = { secret_ref: trigger.secret_ref };
  return [{ type: 'webhook', source: GITHUB, events: [], match: {}, signature, isForge: true }];
}

function triggersOf(zombie: Zombie | undefined, source: string | undefined): WebhookTrigger[] {
  const hooks = zombie?.triggers.flatMap((trigger) => (trigger.type === 'webhook' ? trigger : hookOf(trigger))) ?? [];
  const named = hooks.filter((trigger) => source === undefined || sourceOf(trigger) === source);
  return named.length === 0 && source === GITHUB ? hooks.filter((hook) => senderOf(hook).name === GITHUB) : named;
}

function noTrigger(zombie: Zombie, source: string | undefined): string {
  const sources = [...new Set(triggersOf(zombie, undefined).map(sourceOf))];
  return source === undefined || sources.length === 0
    ? `"${zombie.name}" has no webhook trigger. Add one to its TRIGGER.md, and install it again.`
    : `"${zombie.name}" has no webhook trigger with the source in this URL. It has: ${sources.join(', ')}.`;
}

function tokenProblem(caller: Caller | undefined, header: string | undefined): string {
  if (caller) return FORBIDDEN;
  return header
    ? 'The Authorization header holds no bearer token that is in force.'
    : 'The trigger has no signature, so it needs a bearer token, and none was sent.';
}

function check(
  candidates: readonly WebhookTrigger[],
  delivery: WebhookDelivery,
  credentials: readonly Credential[],
  unauthorized: string | undefined,
): { proofs: Admitted['proofs']; problems: string[] } {
  const proofs: Admitted['proofs'] = [];
  const problems = new Set<string>();
  for (const trigger of candidates) {
    const secret = credentials.find(({ name }) => name === trigger.signature?.secret_ref)?.fields.webhook_secret;
    const proof = trigger.signature ? verify(trigger, delivery, secret) : unauthorized ? { problem: unauthorized } : {};
    if (!('problem' in proof)) proofs.push({ trigger, proof });
    else problems.add(candidates.length > 1 ? `${sourceOf(trigger)}: ${proof.problem}` : proof.problem);
  }
  return { proofs, problems: [...problems] };
}

/** Finds out who is sending. Until then, what the sender sees depends on its request alone. */
@Injectable()
export class Admission {
  private readonly unverified = new Bodies(UNVERIFIED_BYTES);
  private readonly trusted = new Bodies(2 * UNVERIFIED_BYTES);

  constructor(
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly tokens: Tokens,
    private readonly triggers: Triggers,
    private readonly refusals: Refusals,
  ) {}

  async admit(name: string, source: string | undefined, request: IncomingMessage): Promise<Admitted> {
    const { headers } = request;
    const at = Date.now();
    const [zombie, { credentials, mask }, caller] = await Promise.all([
      ZombieName.safeParse(name).success ? this.registry.find(name) : undefined,
      this.vault.read().catch(unavailable),
      this.tokens.identify(headers.authorization),
    ]);
    const mayTrigger = caller !== undefined && mayAccess(caller, 'trigger', name);
    const candidates = triggersOf(zombie, source);
    let isProved = mayTrigger;
    let reason: string | undefined;
    try {
      if (mayTrigger) {
        if (!zombie) throw noSuchZombie(name);
        if (candidates.length === 0) throw new NotFound(noTrigger(zombie, source));
        this.triggers.meter(name);
      }
      if (Number(headers['content-length']) > limits.payloadBytes) throw tooLarge();
      const bodies = mayTrigger ? this.trusted : this.unverified;
      const body = mayTrigger || mayBeSigned(headers) ? await bodies.read(request) : Buffer.alloc(0);
      const delivery = new WebhookDelivery(headers, body, at);
      const unauthorized = mayTrigger ? undefined : tokenProblem(caller, headers.authorization);
      const { proofs, problems } = check(candidates, delivery, credentials, unauthorized);
      if (!zombie || proofs.length === 0) {
        reason = problems.join(' ') || (zombie && noTrigger(zombie, source));
        if (mayTrigger) throw new HttpException(`The trigger needs a signature. ${reason}`, 401);
        throw caller ? new HttpException(FORBIDDEN, 403) : new HttpException(UNVERIFIED, 401);
      }
      isProved = true;
      if (!mayTrigger) this.triggers.meter(name);
      return { zombie, delivery, proofs, mask };
    } catch (error) {
      if (zombie) this.refusals.record(name, actorOf(...candidates), reason ?? messageOf(error), isProved);
      throw error;
    }
  }
}
