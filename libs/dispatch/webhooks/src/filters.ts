import { valueAt, type WebhookTrigger } from '@zombie/contracts';

/** A name in `events` covers all of its actions. */
export function eventsProblem(events: readonly string[], event: string | undefined): string | undefined {
  const dotted = `${event?.toLowerCase()}.`;
  if (events.length === 0 || (event && events.some((name) => dotted.startsWith(`${name.toLowerCase()}.`)))) {
    return undefined;
  }
  return `The trigger takes only ${events.join(', ')}, and this event ${event ? `is ${event}` : 'has no name'}.`;
}

const DEFAULT_WAIT_MS = 30_000;

export interface Grouping {
  /** Deliveries to one trigger with the same values share a run. */
  values: unknown[];
  waitMs: number;
  cooldownMs: number;
}

/** Unrelated deliveries share an empty value, and a number past 2^53 has lost digits. */
function tellsApart(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value === 'object') return value !== null && Object.keys(value).length > 0;
  return value !== undefined && value !== '';
}

/** Why a delivery joins no group, if it joins none. */
export function ungroupedReason({ by }: NonNullable<WebhookTrigger['group']>, payload: unknown): string | undefined {
  const lacking = by.find((path) => !tellsApart(valueAt(payload, path)));
  return lacking && `It has a run of its own, since group.by finds no usable value at ${lacking}.`;
}

export function groupingOf(
  { by, wait_ms, cooldown_ms }: NonNullable<WebhookTrigger['group']>,
  payload: unknown,
): Grouping {
  return {
    values: by.map((path) => valueAt(payload, path)),
    waitMs: wait_ms ?? (cooldown_ms === undefined ? DEFAULT_WAIT_MS : 0),
    cooldownMs: cooldown_ms ?? 0,
  };
}
