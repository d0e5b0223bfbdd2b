import { z } from 'zod';

const Typed = z.object({ type: z.string() });
const Fields = z.looseObject({ type: z.string() });
type Fields = z.infer<typeof Fields>;

const Count = z.int().nonnegative().nullish();
const Counts = z.object({
  input_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  output_tokens: Count,
  cache_creation: z.object({ ephemeral_1h_input_tokens: Count }).nullish(),
});

const COUNTED = Counts.omit({ cache_creation: true }).keyof().options;

const StreamEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message_start'), message: z.object({ usage: Counts.nullish() }) }),
  z.object({ type: z.literal('content_block_start'), index: z.int(), content_block: Fields }),
  z.object({ type: z.literal('content_block_delta'), index: z.int(), delta: Fields }),
  z.object({
    type: z.literal('message_delta'),
    delta: z.object({ stop_reason: z.string().nullish(), stop_details: z.unknown().optional() }),
    usage: Counts.nullish(),
  }),
  z.object({ type: z.literal('message_stop') }),
]);
const eventTypes = new Set<string>(StreamEvent.options.map(({ shape }) => shape.type.value));

const Whole = z.looseObject({ content: z.array(Fields), usage: z.unknown() });

export interface StreamedBlock {
  fields: Fields;
  /** Its input so far, as text. */
  json: string;
}

/** A message as its events arrive. The SDK's own accumulator guesses the rest of a tool call that was cut off. */
export class StreamedMessage {
  readonly blocks = new Map<number, StreamedBlock>();
  readonly counts: Partial<Record<(typeof COUNTED)[number] | 'for_an_hour', number>> = {};
  stopReason?: string;
  stopDetails?: unknown;
  complete = false;

  /** A gateway may not say how long a write is kept, and then it is as long as was asked for. */
  constructor(readonly askedForAnHour = false) {}

  add(raw: unknown): void {
    // The API may add event types at any time.
    if (!eventTypes.has(Typed.parse(raw).type)) return;
    const event = StreamEvent.parse(raw);
    switch (event.type) {
      case 'message_start':
        // The output count here is only that of the first token or so, and must never pass for the total.
        return this.count({ ...event.message.usage, output_tokens: null });
      case 'content_block_start':
        this.blocks.set(event.index, { fields: event.content_block, json: '' });
        return;
      case 'content_block_delta':
        return this.extend(event.index, event.delta);
      case 'message_delta':
        this.stopReason = event.delta.stop_reason ?? this.stopReason;
        this.stopDetails = event.delta.stop_details ?? this.stopDetails;
        return this.count(event.usage ?? {});
      case 'message_stop':
        this.complete = true;
    }
  }

  /** A message that was not streamed. */
  addWhole(raw: unknown): void {
    const { content, usage, ...delta } = Whole.parse(raw);
    content.forEach((content_block, index) => this.add({ type: 'content_block_start', index, content_block }));
    this.add({ type: 'message_delta', delta, usage });
    this.complete = true;
  }

  /** Counts are cumulative: each replaces the one before it, and a null leaves it standing. */
  private count(counts: z.infer<typeof Counts>): void {
    for (const name of COUNTED) this.counts[name] = counts[name] ?? this.counts[name];
    this.counts.for_an_hour = counts.cache_creation?.ephemeral_1h_input_tokens ?? this.counts.for_an_hour;
  }

  /** A delta's text goes on the block's field of the same name, which also serves kinds that are not known yet. */
  private extend(index: number, delta: Fields): void {
    const block = this.blocks.get(index);
    if (!block) throw new Error(`block ${index} has a delta but no start`);
    for (const [name, piece] of Object.entries(delta)) {
      if (name === 'type' || typeof piece !== 'string') continue;
      const sofar = block.fields[name];
      if (name === 'partial_json') block.json += piece;
      else block.fields[name] = typeof sofar === 'string' && name !== 'signature' ? sofar + piece : piece;
    }
  }
}
