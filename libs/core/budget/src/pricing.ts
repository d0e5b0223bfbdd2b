import type { ModelSpec, Prices, Usage } from '@zombie/contracts';

// A price in dollars per million tokens is a whole number of picodollars a token, so sums are exact.
const picosPerToken = (price: number): bigint => BigInt(Math.round(price * 1e6));
const picos = (tokens: number, price: number): bigint => BigInt(tokens) * picosPerToken(price);
const roundUpToNanos = (amount: bigint): number => Number((amount + 999n) / 1000n);

export const promptTokens = (usage: Usage): number =>
  usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;

const pricesAt = (model: ModelSpec, tokens: number): Prices =>
  model.long_context && tokens > model.long_context.above_tokens ? model.long_context.prices : model.prices;

/** What the provider charges for the usage that it reported, in nanodollars. */
export function costOf(model: ModelSpec, usage: Usage): number {
  const prices = pricesAt(model, promptTokens(usage));
  const forAnHour = Math.min(usage.cache_write_1h_tokens ?? 0, usage.cache_write_tokens);
  return roundUpToNanos(
    picos(usage.input_tokens, prices.input) +
      picos(usage.cache_read_tokens, prices.cache_read) +
      picos(usage.cache_write_tokens - forAnHour, prices.cache_write) +
      picos(forAnHour, prices.cache_write_1h ?? prices.cache_write) +
      picos(usage.output_tokens, prices.output),
  );
}

export const hasHourCachePrice = ({ prices, long_context }: ModelSpec): boolean =>
  [prices, long_context?.prices ?? prices].every((each) => each.cache_write_1h !== undefined);

const dearestInput = ({ cache_ttl }: ModelSpec, prices: Prices): number =>
  Math.max(prices.input, prices.cache_write, prices.cache_read, (cache_ttl && prices.cache_write_1h) ?? 0);

/** The most that a request can cost, given an upper bound on its input. */
export function worstCase(model: ModelSpec, inputBound: number, maxTokens: number): number {
  const prices = pricesAt(model, inputBound);
  return roundUpToNanos(picos(inputBound, dearestInput(model, prices)) + picos(maxTokens, prices.output));
}

/** The largest `max_tokens`, up to `wanted`, whose worst case `nanos` covers. Negative when the input alone is too dear. */
export function affordableTokens(model: ModelSpec, inputBound: number, wanted: number, nanos: number): number {
  if (worstCase(model, inputBound, wanted) <= nanos) return wanted;
  const prices = pricesAt(model, inputBound);
  const left = BigInt(nanos) * 1000n - picos(inputBound, dearestInput(model, prices));
  return left < 0n ? -1 : Number(left / picosPerToken(prices.output));
}
