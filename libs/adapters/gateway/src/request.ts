import { createHash } from 'node:crypto';
import { type AgentApi } from '@zombie/contracts';
import { API_FIELDS, frameOf, type Pieces } from '@zombie/transcript';
import { z } from 'zod';
import { DIALECTS, type CallResult } from './dialects';
import { named, unpriced, Unpriced, vet, type Traits } from './vetting';

/** One entry of a conversation, as it is sent. */
export interface Item extends Traits {
  json: Buffer;
  /** The same for the same JSON. */
  key: string;
}

/** A request that may be sent. It is written out afresh, so the provider cannot read it otherwise than it was vetted. */
export interface AgentRequest extends Pieces<Item> {
  model: string;
  /** The agent's own limit on the reply, and the least that the request would be taken with. */
  limit: number | undefined;
  leastOutput: number;
  isStreamed: boolean;
  /** Those of its fields. */
  traits: Traits;
  /** The results of calls, in the items that were parsed for it. */
  results: CallResult[];
}

export interface Reading {
  api: AgentApi;
  noCharge: readonly string[];
  mask: (text: string) => string;
}

const Settings = z.object({
  model: z.string().min(1).max(200),
  limit: z.int().positive().nullish(),
  stream: z.boolean().nullish(),
  thinking: z.object({ budget_tokens: z.int().optional() }).nullish(),
  conversation: z.union([z.array(z.unknown()), z.string().transform((content) => [{ role: 'user', content }])]),
});

const NEARLY_ALL = 0.8;
const COMMA = Buffer.from(',');

export function itemOf(value: unknown, json: string, { api, noCharge }: Omit<Reading, 'mask'>): Item {
  const { type, role } = Object(value) as { type?: unknown; role?: unknown };
  // With only an id, it would stand for one that the provider has stored.
  if (!type && !role) throw new Unpriced('The request has an item with neither a type nor a role.');
  const bytes = Buffer.from(json);
  return {
    ...vet(value, DIALECTS[api], noCharge),
    json: bytes,
    key: createHash('sha256').update(bytes).digest('base64'),
  };
}

/** How far `raw` is byte for byte the start of an earlier request. That much need not be parsed again. */
function knownStart(raw: Buffer, earlier: Pieces<Item>): { head: string; items: Item[]; end: number } {
  const [head] = frameOf(earlier);
  const found = { head, items: [] as Item[], end: 0 };
  const standsAt = (bytes: Buffer, at: number): boolean =>
    at + bytes.length <= raw.length && bytes.compare(raw, at, at + bytes.length) === 0;
  const opening = Buffer.from(head);
  let at = standsAt(opening, 0) ? opening.length : raw.length;
  for (const item of earlier.items) {
    if (!standsAt(item.json, at)) break;
    found.items.push(item);
    found.end = at + item.json.length;
    at = raw[found.end] === COMMA[0] ? found.end + 1 : raw.length;
  }
  return found;
}

/** A request that goes on from one of them needs no look at the others. */
function bestKnownStart(raw: Buffer, earlier: readonly Pieces<Item>[]): ReturnType<typeof knownStart> | undefined {
  let best: ReturnType<typeof knownStart> | undefined;
  for (const each of earlier) {
    const found = knownStart(raw, each);
    if (found.end > (best?.end ?? 0)) best = found;
    if (found.end > raw.length * NEARLY_ALL) break;
  }
  return best;
}

function parse(text: string): Record<string, unknown> {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    throw new Unpriced('The request is not a JSON object. The gateway takes no compressed body.');
  }
}

/** Throws `Unpriced` unless all of the body is on the lists. Secrets are masked in what it gives. */
export function readRequest(raw: Buffer, earlier: readonly Pieces<Item>[], reading: Reading): AgentRequest {
  const { api, noCharge, mask } = reading;
  const [dialect, names] = [DIALECTS[api], API_FIELDS[api]];
  const known = bestKnownStart(raw, earlier);
  const kept = known?.items ?? [];
  // One number stands in for the items that are known.
  const body = parse(known ? `${known.head}0${raw.toString('utf8', known.end)}` : raw.toString());
  const odd = Object.keys(body).find((name) => !dialect.fields.includes(name) && !noCharge.includes(name));
  if (odd) throw unpriced(`the field ${named(odd)}`);

  const { [names.conversation]: conversation, ...others } = body;
  const { data, error } = Settings.safeParse({ ...others, conversation, limit: body[names.limit] });
  if (!data) throw new Unpriced(`The request has no valid ${String(error.issues[0]?.path[0])}.`);
  const traits = vet(others, dialect, noCharge);

  const fields = new Map(
    Object.keys(body).map((name) => {
      const json = name === names.conversation ? '' : JSON.stringify(body[name]);
      return [name, earlier.some((each) => each.fields.get(name) === json) ? json : mask(json)];
    }),
  );
  const results: CallResult[] = [];
  const added = data.conversation.slice(kept.length > 0 ? 1 : 0).map((value) => {
    // First, since only that bounds its depth.
    vet(value, dialect, noCharge);
    const json = mask(JSON.stringify(value));
    const masked: unknown = JSON.parse(json);
    results.push(...dialect.resultsIn(masked));
    return itemOf(masked, json, reading);
  });
  return {
    ...{ api, fields, items: [...kept, ...added], model: data.model, traits, results },
    limit: data.limit ?? undefined,
    leastOutput: Math.max(dialect.leastOutput, (data.thinking?.budget_tokens ?? 0) + 1),
    isStreamed: data.stream === true,
  };
}

/** The same bytes as `bodyOf` gives for the request's record. */
export function bytesOf(request: Pieces<Item>, maxTokens: number): Buffer {
  const [head, tail] = frameOf(request, maxTokens);
  const pieces: Buffer[] = [Buffer.from(head)];
  for (const { json } of request.items) pieces.push(json, COMMA);
  if (request.items.length > 0) pieces.pop();
  return Buffer.concat([...pieces, Buffer.from(tail)]);
}
