import type { AgentApi } from '@zombie/contracts';
import type { EventData, Relayed } from '@zombie/log';

/** The fields of a request that hold its conversation and its limit on the reply. */
export const API_FIELDS: Record<AgentApi, { conversation: string; limit: string }> = {
  messages: { conversation: 'messages', limit: 'max_tokens' },
  responses: { conversation: 'input', limit: 'max_output_tokens' },
};

/** An outside agent's request in pieces of JSON. `fields` are in the body's order, and the conversation's is empty. */
export interface Pieces<Item = string> {
  api: AgentApi;
  fields: ReadonlyMap<string, string>;
  items: readonly Item[];
}

/** The text before the conversation's first item and after its last. Without `maxTokens`, the limit is the agent's. */
export function frameOf({ api, fields }: Omit<Pieces, 'items'>, maxTokens?: number): [string, string] {
  const { conversation, limit } = API_FIELDS[api];
  const all = [...(maxTokens === undefined ? fields : new Map(fields).set(limit, String(maxTokens)))];
  const at = all.findIndex(([name]) => name === conversation);
  const pairs = all.map(([name, value]) => `${JSON.stringify(name)}:${value}`);
  return [`{${pairs.slice(0, at + 1).join()}[`, `${[']', ...pairs.slice(at + 1)].join()}}`];
}

export function bodyOf(pieces: Pieces, maxTokens: number): string {
  const [head, tail] = frameOf(pieces, maxTokens);
  return head + pieces.items.join() + tail;
}

/** Rebuilds an outside agent's requests as its log is read. Stored logs depend on this, so it never changes. */
export class RelayedRequests {
  private readonly known = new Map<number, Pieces>();

  add(request: number, { api, like, fields, items }: Relayed): Pieces {
    const earlier = like === undefined ? undefined : this.known.get(like);
    const lacking = (): never => {
      throw new Error(`Its request refers to a part of request ${like} that the log lacks.`);
    };
    const pieces: Pieces = {
      api,
      fields: new Map(
        fields.map((field) => (typeof field === 'string' ? [field, earlier?.fields.get(field) ?? lacking()] : field)),
      ),
      items: items.flatMap((item) => (typeof item === 'string' ? item : (earlier ?? lacking()).items.slice(...item))),
    };
    this.known.set(request, pieces);
    return pieces;
  }
}

/** The last of these requests, which is an outside agent's. */
export function lastRelayed(requests: Iterable<EventData<'model_requested'>>): Pieces | undefined {
  const all = new RelayedRequests();
  let last: Pieces | undefined;
  for (const { request, relayed } of requests) last = relayed && all.add(request, relayed);
  return last;
}
