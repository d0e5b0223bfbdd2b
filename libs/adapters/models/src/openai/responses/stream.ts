import {
  byteLength,
  oneLine,
  type ModelOutcome,
  type ModelReply,
  type ModelRequest,
  type ReplyBlock,
  type Usage,
} from '@zombie/contracts';
import { z } from 'zod';
import { isBlank } from '../../anthropic/request';
import { Cut } from '../../connection';
import type { Progress } from '../../failures';
import { objectIn } from '../../json-object';
import { judge, toolCalls, type WrittenCall } from '../reply';
import { Counts, usageOf } from '../usage';
import { Heading, RESPONSES } from './request';

const Text = z.string().nullish();
const Parts = z.array(z.looseObject({ text: Text, refusal: Text })).nullish();

const Item = z.object({
  type: z.string(),
  id: Text,
  phase: Heading.shape.phase.nullish().catch(undefined),
  content: Parts,
  summary: Parts,
  encrypted_content: Text,
  call_id: Text,
  name: Text,
  arguments: Text.catch(undefined),
  /** Of a tool that takes text. */
  input: Text.catch(undefined),
  namespace: Text,
});
type Item = z.infer<typeof Item>;

const Ended = z.object({
  output: z.array(Item).nullish(),
  incomplete_details: z.object({ reason: Text }).nullish(),
  error: z.looseObject({}).nullish(),
  usage: z
    .object({
      input_tokens: Counts.shape.prompt_tokens,
      output_tokens: Counts.shape.completion_tokens,
      input_tokens_details: Counts.shape.prompt_tokens_details,
    })
    .nullish()
    .catch(undefined),
});

const StreamEvent = z.object({
  type: z.string(),
  delta: z.unknown().optional(),
  item: z.unknown().optional(),
  response: z.unknown().optional(),
});

const NO_USAGE: Usage = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
const END = /^response\.(completed|incomplete|failed)$/;
/** In the words of Chat Completions, by which both are judged. */
const FINISH_REASONS: Record<string, string> = { completed: 'stop', max_output_tokens: 'length' };

const joined = (items: readonly Item[], field: 'text' | 'refusal'): string =>
  items
    .flatMap(({ type, content }) => (type === 'message' ? (content ?? []).map((part) => part[field] ?? '') : []))
    .join('');

const callOf = (item: Item): WrittenCall => ({
  id: item.call_id ?? '',
  name: item.name ?? '',
  json: item.arguments ?? '',
});

const opaque = (block: object): ReplyBlock => ({ type: 'opaque', provider: RESPONSES, block });

function blocksOf(items: readonly Item[], request: ModelRequest): ReplyBlock[] {
  const said = items.filter((item) =>
    item.type === 'function_call' ? item.name : item.type === 'reasoning' || !isBlank(joined([item], 'text')),
  );
  // The API refuses the id of reasoning that it cannot read, and an item without the one that it was paired with.
  const isWhole =
    said.length === items.length &&
    said.every((item) => item.type !== 'reasoning' || item.encrypted_content || item.content?.length);
  const calls = toolCalls(said.filter(({ type }) => type === 'function_call').map(callOf), request);
  return said.flatMap((item): ReplyBlock[] => {
    const { type, id, phase, summary, content, encrypted_content } = item;
    if (type === 'reasoning') {
      const body = {
        summary: summary ?? [],
        ...(content?.length && { content }),
        ...(encrypted_content && { encrypted_content }),
      };
      return [opaque(isWhole ? { type, id, ...body } : { type: 'unsent_reasoning', summary })];
    }
    const heading = opaque({ type, ...(isWhole && id && { id }), ...(phase && { phase }) });
    return type === 'message'
      ? [heading, { type: 'text', text: joined([item], 'text') }]
      : [heading, ...calls.splice(0, 1)];
  });
}

/** An outside agent keeps the reply itself, so the log has only what a person can read, with each call's own id. */
function relayedBlock(item: Item): ReplyBlock[] {
  const { type, call_id, namespace, name, summary } = item;
  if (type === 'reasoning') return summary?.length ? [opaque({ type, summary })] : [];
  if (type === 'message') return [{ type: 'text', text: joined([item], 'text') }];
  if (!call_id) return [];
  const input = objectIn(item.arguments ?? '') ?? (item.input ? { script: item.input } : {});
  const prefix = namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__` : '';
  return [{ type: 'tool_call', id: call_id, name: prefix + (name ?? type), input }];
}

/** A response as its events arrive. Each item comes again whole, so the deltas are only counted. */
export class StreamedResponse {
  done = false;
  /** Of all that the model wrote. */
  characters = 0;
  private hasBegun = false;
  private status = '';
  private ended: z.infer<typeof Ended> = {};
  private readonly items: Item[] = [];

  /** Returns the error that the event tells of, if it tells of one. */
  add(raw: unknown): object | undefined {
    const { type, delta, item, response } = StreamEvent.parse(raw);
    if (type === 'error') return raw as object;
    if (typeof delta === 'string') this.characters += delta.length;
    // Reasoning shows as nothing but an item that has begun.
    this.hasBegun ||= type.startsWith('response.output_item.');
    if (type === 'response.output_item.done') this.items.push(Item.parse(item));
    const [, status] = END.exec(type) ?? [];
    if (!status) return undefined;
    [this.status, this.ended] = [status, Ended.parse(response)];
    if (status === 'failed') return this.ended.error ?? { message: 'The response failed.' };
    this.done = true;
    return undefined;
  }

  get isWhole(): boolean {
    return this.done;
  }

  get progress(): Progress {
    return { hasOutput: this.hasBegun, usage: this.usage };
  }

  private get usage(): Usage | undefined {
    const { input_tokens, output_tokens, input_tokens_details } = this.ended.usage ?? {};
    const counts = {
      prompt_tokens: input_tokens,
      completion_tokens: output_tokens,
      prompt_tokens_details: input_tokens_details,
    };
    return usageOf(counts, this.hasBegun);
  }

  /** Throws unless the reply is whole. */
  private get whole(): { items: Item[]; provider_stop: string } {
    // `[DONE]` alone ends nothing.
    if (!this.status) throw new Cut('the stream ended before the reply did');
    const { output, incomplete_details } = this.ended;
    const provider_stop = oneLine(incomplete_details?.reason ?? this.status, 80);
    return { items: output?.length ? output : this.items, provider_stop };
  }

  relayedOutcome(): ModelOutcome {
    const { items, provider_stop } = this.whole;
    const blocks = items.flatMap(relayedBlock);
    const usual = blocks.some(({ type }) => type === 'tool_call') ? 'tool_calls' : 'finished';
    const isRefused = provider_stop === 'content_filter' || joined(items, 'refusal') !== '';
    const stop = isRefused ? 'refused' : provider_stop === 'completed' ? usual : 'truncated';
    const usage = this.usage ?? NO_USAGE;
    return { reply: { blocks, stop, provider_stop, usage, ...(!this.usage && { estimated: true }) } };
  }

  outcome(request: ModelRequest): ModelOutcome {
    const [{ usage }, { items, provider_stop }] = [this, this.whole];
    const written = {
      calls: items.filter(({ type }) => type === 'function_call').map(callOf),
      texts: { content: joined(items, 'text'), refusal: joined(items, 'refusal') },
    };
    const verdict = judge(written, FINISH_REASONS[provider_stop] ?? provider_stop, usage, request.max_tokens);
    const reply: Omit<ModelReply, 'usage'> = { blocks: blocksOf(items, request), ...verdict, provider_stop };
    if (usage) return { reply: { ...reply, usage } };
    const output_tokens = Math.min(request.max_tokens, byteLength(JSON.stringify(items)));
    return { reply: { ...reply, usage: { ...NO_USAGE, output_tokens }, estimated: true } };
  }
}
