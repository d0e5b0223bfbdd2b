import { byteLength, type ModelSpec } from '@zombie/contracts';
import type { Relayed } from '@zombie/log';
import { RelayedRequests, type Pieces } from '@zombie/transcript';
import { itemOf, type AgentRequest, type Item, type Reading } from './request';

/** No token is shorter than a byte. These cover what a provider wraps around an item and a request. */
const ITEM_TOKENS = 48;
const REQUEST_TOKENS = 2000;
const PICTURE_TOKENS = 16_000;
/** With other values, the provider may count what it left out of an earlier prompt. */
const SHAPING = ['model', 'context_management', 'thinking', 'reasoning', 'truncation'];
/** An agent moves its cache marks, and so changes the last few items of a conversation that goes on. */
const MOVING_ITEMS = 3;
const KEPT = { conversations: 32, outdated: 2, bytes: 128 * 2 ** 20 };

interface Earlier {
  request: number;
  pieces: () => Pieces<Item>;
  length: number;
  /** What it and the requests that it goes on from have added. */
  bytes: number;
  /** As its reply reported. */
  promptTokens?: number;
  /** A later request has gone on from it. */
  isOutdated?: boolean;
}

type Delta = Pick<Relayed, 'like' | 'fields' | 'items'>;

const tokensIn = ({ json, mediaBytes, pictures }: Item): number =>
  json.length - mediaBytes + pictures * PICTURE_TOKENS + ITEM_TOKENS;

const sum = <Each>(all: readonly Each[], sizeOf: (each: Each) => number): number =>
  all.reduce((total, each) => total + sizeOf(each), 0);

/** For each item, its place in `earlier`, if it has one. No place is used twice, since each was counted once. */
function placesIn(earlier: readonly Item[], items: readonly Item[]): (number | undefined)[] {
  let first: Map<string, number> | undefined;
  let next = 0;
  return items.map(({ key }) => {
    if (earlier[next]?.key === key) return next++;
    first ??= new Map(earlier.map((each, at) => [each.key, at] as const).reverse());
    const at = first.get(key);
    if (at === undefined || at < next) return undefined;
    next = at + 1;
    return at;
  });
}

/** The latest request of each of an agent's conversations, from which the next one is stored and bounded. */
export class RequestHistory {
  /** Newest first. */
  private earlier: Earlier[] = [];

  get all(): Pieces<Item>[] {
    return this.earlier.map(({ pieces }) => pieces());
  }

  /** What the request adds to the one that is most like it, and an upper bound on its prompt's tokens. */
  compare(request: AgentRequest, model: ModelSpec): { delta: Delta; inputBound: number } {
    const fields = [...request.fields];
    let like = comparison(request, fields, this.earlier[0]);
    for (const each of this.earlier.slice(1)) {
      // It goes on from this one, and those before are only further behind.
      if (like.items.length <= MOVING_ITEMS && request.items.length > 4 * MOVING_ITEMS) break;
      const other = comparison(request, fields, each);
      if (other.tokens < like.tokens) like = other;
    }

    const items: Delta['items'] = [];
    for (const [at, place] of like.places.entries()) {
      const last = items.at(-1);
      if (place === undefined) items.push(String(request.items[at]?.json));
      else if (Array.isArray(last) && last[1] === place) last[1]++;
      else items.push([place, place + 1]);
    }
    const named = fields.map((field) => (like.changed.includes(field) ? field : field[0]));
    return { delta: { like: like.each?.request, fields: named, items }, inputBound: boundOf(request, like, model) };
  }

  add(request: number, delta: Delta, pieces: () => Pieces<Item>): void {
    const like = this.earlier.find((each) => each.request === delta.like);
    const kept = sum(delta.items, (item) => (typeof item === 'string' ? 0 : item[1] - item[0]));
    const length = kept + delta.items.filter((item) => typeof item === 'string').length;
    if (like && kept >= like.length - MOVING_ITEMS) like.isOutdated = true;
    const added = sum([...delta.items, ...delta.fields.flat()], (piece) => piece.length);
    const bytes = added + (kept > 0 ? (like?.bytes ?? 0) : 0);
    let [current, outdated, room] = [0, 0, KEPT.bytes + bytes];
    this.earlier = [{ request, pieces, length, bytes }, ...this.earlier].filter(
      (each) =>
        (each.isOutdated ? outdated++ < KEPT.outdated : current++ < KEPT.conversations) && (room -= each.bytes) >= 0,
    );
  }

  answered(request: number, promptTokens: number): void {
    const found = this.earlier.find((each) => each.request === request);
    if (found) found.promptTokens = promptTokens;
  }

  /** For a worker that takes a run over: gives a function that adds each of the log's requests in turn. */
  restorer(reading: Omit<Reading, 'mask'>): (request: number, relayed: Relayed) => void {
    const logged = new RelayedRequests();
    return (request, relayed) => this.add(request, relayed, lazily(logged.add(request, relayed), reading));
  }
}

interface Comparison {
  each: Earlier | undefined;
  places: (number | undefined)[];
  /** What the earlier request lacks, and a bound on its tokens. */
  items: Item[];
  changed: [string, string][];
  tokens: number;
}

function comparison(request: AgentRequest, fields: [string, string][], each: Earlier | undefined): Comparison {
  const pieces = each?.pieces();
  const places = pieces ? placesIn(pieces.items, request.items) : request.items.map(() => undefined);
  const items = request.items.filter((_, at) => places[at] === undefined);
  const changed = fields.filter(([name, json]) => pieces?.fields.get(name) !== json);
  return { each, places, items, changed, tokens: sum(items, tokensIn) + sum(changed, ([, json]) => byteLength(json)) };
}

function lazily(pieces: Pieces, reading: Omit<Reading, 'mask'>): () => Pieces<Item> {
  let items: Item[] | undefined;
  return () => ({ ...pieces, items: (items ??= pieces.items.map((json) => itemOf(JSON.parse(json), json, reading))) });
}

/** By its bytes, a long prompt would be held at four times its price. So the last reply's count stands for what is known. */
function boundOf(request: AgentRequest, like: Comparison, model: ModelSpec): number {
  const withPdfs = (tokens: number, items: readonly Item[]): number =>
    [request.traits, ...items].some(({ hasPdf }) => hasPdf) ? Math.max(tokens, model.context_tokens) : tokens;
  const whole = sum(request.items, tokensIn) + sum([...request.fields.values()], byteLength);
  const before = like.each?.pieces().fields;
  const isAlike = SHAPING.every((name) => before?.get(name) === request.fields.get(name));
  const reported = (isAlike && like.each?.promptTokens) || Infinity;
  const loaded = like.items.some(({ loadsTools }) => loadsTools) ? byteLength(request.fields.get('tools') ?? '') : 0;
  const bound = Math.min(withPdfs(whole, request.items), withPdfs(reported + like.tokens + loaded, like.items));
  return bound + REQUEST_TOKENS + request.traits.pictures * PICTURE_TOKENS;
}
