import type { Effort, ModelSpec, Prices } from '@zombie/contracts';

// List prices of December 2026, in dollars per million tokens.

type Traits = Omit<ModelSpec, 'id' | 'prices'>;
/** The input, the output, a read from the cache, a write to it, and a write for an hour. */
type Row = [input: number, output: number, read: number, write?: number, hour?: number];

const pricesOf = ([input, output, cache_read, cache_write = input, cache_write_1h]: Row): Prices => ({
  ...{ input, output, cache_read, cache_write },
  ...(cache_write_1h && { cache_write_1h }),
});

const model = (id: string, traits: Traits, row: Row, long?: [above: number, row: Row]): ModelSpec => ({
  id,
  ...traits,
  prices: pricesOf(row),
  ...(long && { long_context: { above_tokens: long[0], prices: pricesOf(long[1]) } }),
});

const TO_XHIGH: Effort[] = ['low', 'medium', 'high', 'xhigh'];
const TO_MAX: Effort[] = [...TO_XHIGH, 'max'];

// The older ones think only if they are told to, and asking for a summary would tell them.
const claude4 = { context_tokens: 1_000_000, max_output_tokens: 128_000, efforts: TO_MAX };
const claude5 = { ...claude4, thinking_summary: true };

const anthropic = [
  model('claude-fable-5-2', claude5, [8, 40, 0.2, 10, 16]),
  model('claude-opus-5-6', claude5, [4, 20, 0.2, 5, 8]),
  model('claude-opus-5-5', claude5, [4, 20, 0.2, 5, 8]),
  model('claude-sonnet-5-6', claude5, [2, 10, 0.1, 2.5, 4]),
  model('claude-sonnet-5-5', claude5, [2, 10, 0.1, 2.5, 4]),
  model('claude-haiku-5-5', claude5, [0.1, 0.5, 0.01, 0.125, 0.2], [100_000, [0.5, 2.5, 0.05, 0.625, 1]]),
  model('claude-opus-5', claude5, [5, 25, 0.5, 6.25, 10]),
  model('claude-opus-4-8', claude4, [5, 25, 0.5, 6.25, 10]),
  model('claude-sonnet-4-6', { ...claude4, efforts: ['low', 'medium', 'high', 'max'] }, [3, 15, 0.3, 3.75, 6]),
  model('claude-haiku-4-5', { context_tokens: 200_000, max_output_tokens: 64_000 }, [1, 5, 0.1, 1.25, 2]),
];

/** A window of this size is true of all. Several take longer prompts at a premium, and an outside agent may send one. */
const GPT_WINDOW = 272_000;
const withPremium = ([input, output, read, write = input]: Row): Row => [input * 2, output * 1.5, read * 2, write * 2];

const gpt = (name: string, efforts: Effort[], row: Row): ModelSpec =>
  model(
    `openai/${name}`,
    { context_tokens: GPT_WINDOW, max_output_tokens: 128_000, efforts, thinking_summary: true },
    row,
    [GPT_WINDOW, withPremium(row)],
  );

const openAi = [
  gpt('gpt-6.3-astra', TO_MAX, [8, 40, 0.4, 10]),
  gpt('gpt-6.2-astra', TO_MAX, [8, 40, 0.4, 10]),
  gpt('gpt-6.2-sol', TO_MAX, [2, 10, 0.1, 2.5]),
  gpt('gpt-6.1-sol', TO_MAX, [2, 10, 0.1, 2.5]),
  gpt('gpt-6.1-terra', ['none', ...TO_MAX], [1, 5, 0.05, 1.25]),
  gpt('gpt-6-astra', TO_MAX, [10, 50, 1, 12.5]),
  gpt('gpt-6-sol', ['none', ...TO_MAX], [2, 10, 0.2, 2.5]),
  gpt('gpt-6-luna', ['none', ...TO_MAX], [0.1, 0.5, 0.01, 0.125]),
  gpt('gpt-5.6-sol', ['none', ...TO_MAX], [4, 20, 0.4, 5]),
  gpt('gpt-5.6-terra', ['none', ...TO_MAX], [2, 12, 0.2, 2.5]),
  gpt('gpt-5.6-luna', ['none', ...TO_MAX], [0.2, 1.2, 0.02, 0.25]),
  gpt('gpt-5.5', ['none', ...TO_XHIGH], [5, 30, 0.5]),
  gpt('gpt-5.4', ['none', ...TO_XHIGH], [2.5, 15, 0.25]),
  gpt('gpt-5.4-mini', ['none', ...TO_XHIGH], [0.75, 4.5, 0.075]),
  gpt('gpt-5.4-nano', ['none', ...TO_XHIGH], [0.2, 1.25, 0.02]),
  gpt('gpt-5.3-codex', ['none', ...TO_XHIGH], [1.75, 14, 0.175]),
];

export const builtInModels: readonly ModelSpec[] = [...anthropic, ...openAi];
