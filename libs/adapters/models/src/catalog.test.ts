import { parseModels } from '@zombie/bundle';
import { costOf, worstCase } from '@zombie/budget';
import { BadInput, ModelSpec } from '@zombie/contracts';
import { expect, test } from 'vitest';
import { builtInModels } from './built-in';
import { chooseModel, findModel } from './catalog';
import { DEFAULT_MODEL } from './providers';

const FILE = '/data/models.yaml';
const own = (id: string): ModelSpec => ({
  id,
  context_tokens: 1000,
  max_output_tokens: 100,
  prices: { input: 7, output: 7, cache_read: 7, cache_write: 7 },
});

function refusal(id: string): string {
  try {
    findModel(id, [own('house-model')], FILE);
  } catch (error) {
    if (error instanceof BadInput) return error.message;
  }
  throw new Error(`${id} was not refused as bad input`);
}

test("every built-in model is valid, and Anthropic's write their cache at its two prices", () => {
  const valid = builtInModels.map((model) => ModelSpec.parse(model));
  for (const { prices, long_context } of valid.filter(({ id }) => id.startsWith('claude'))) {
    for (const tier of [prices, long_context?.prices ?? prices]) {
      expect([tier.cache_write, tier.cache_write_1h]).toEqual([tier.input * 1.25, tier.input * 2]);
    }
  }
  expect(findModel(DEFAULT_MODEL, [], FILE).prices).toMatchObject({ input: 2, output: 10, cache_read: 0.1 });
  expect(
    builtInModels.filter(({ id, long_context }) => long_context && id.startsWith('claude')).map(({ id }) => id),
  ).toEqual(['claude-haiku-5-5']);
});

test('an override wins, and keeps what the built-in model can do', () => {
  expect(findModel(DEFAULT_MODEL, [own(DEFAULT_MODEL)], FILE)).toMatchObject({
    ...own(DEFAULT_MODEL),
    efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
    thinking_summary: true,
  });
});

test("a dated id keeps its name and takes its family's price, unless it has its own", () => {
  const id = 'claude-haiku-4-5-20251001';
  expect(findModel(id, [], FILE)).toMatchObject({ id, context_tokens: 200_000, prices: { input: 1 } });
  expect(findModel(id, [own('claude-haiku-4-5')], FILE)).toMatchObject(own(id));
  expect(findModel(id, [{ ...own('claude-haiku-4-5'), context_tokens: 5 }, own(id)], FILE)).toMatchObject(own(id));
});

test('a later version does not take the price of an id that it starts with', () => {
  expect(refusal('claude-opus-5-7')).toContain('no known price');
});

test('a slip gets the nearest id, overrides included', () => {
  expect(refusal('claude-sonet-5-6')).toContain('Did you mean claude-sonnet-5-6?');
  expect(refusal('sonnet')).toContain('Did you mean claude-sonnet-5-6?');
  expect(refusal('house-modl')).toContain('Did you mean house-model?');
});

test.each(['claude-next', 'vendor/model:v1', '#odd', 'openai/qwen3:8b'])(
  'the line to add for %s makes it usable',
  (id) => {
    const message = refusal(id);
    expect(message).toContain(FILE);
    expect(findModel(id, parseModels(message.split('\n').at(-1)!, FILE), FILE)).toMatchObject({
      id,
      prices: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 },
    });
  },
);

test('an id that lacks its prefix, or has nothing else, is told so', () => {
  expect(refusal('qwen3:8b')).toContain('its name here is openai/qwen3:8b');
  expect(() => findModel('qwen', [own('openai/qwen')], FILE)).toThrow('Did you mean openai/qwen?');
  expect(refusal('openai/')).toContain("lacks the server's name");
});

test.each([
  ['gpt-5.6', 'max_completion_tokens'],
  ['o4-mini', 'max_completion_tokens'],
  ['ft:gpt-4.1:acme::x', 'max_completion_tokens'],
  ['gpt-oss:20b', 'max_tokens'],
  ['openai/gpt-oss-120b', 'max_tokens'],
  ['olmo2', 'max_tokens'],
])('openai/%s is sent %s, unless its line says otherwise', (name, field) => {
  const id = `openai/${name}`;
  expect(findModel(id, [own(id)], FILE).max_tokens_field).toBe(field);
  for (const max_tokens_field of ['max_tokens', 'max_completion_tokens'] as const) {
    expect(findModel(id, [{ ...own(id), max_tokens_field }], FILE)).toMatchObject({ max_tokens_field });
  }
});

test('a level of effort is refused where the model lacks it, but a fallback does without', () => {
  const choose = (id: string, choices: object) => chooseModel(id, { effort: 'xhigh', ...choices }, [], FILE);
  expect(() => choose('claude-sonnet-4-6', {})).toThrow('no effort "xhigh". Choose one of low, medium, high, max.');
  expect(() => choose('claude-haiku-4-5', {})).toThrow('has no setting for effort');
  expect(choose('claude-haiku-4-5', { mayLackEffort: true }).effort).toBeUndefined();
  expect(choose(DEFAULT_MODEL, { fallback_model: 'openai/gpt-6.2-sol' })).toMatchObject({
    effort: 'xhigh',
    fallback: { effort: 'xhigh' },
  });
  expect(choose(DEFAULT_MODEL, { fallback_model: 'claude-haiku-4-5' }).fallback).not.toHaveProperty('effort');
  expect(choose(DEFAULT_MODEL, { fallback_model: DEFAULT_MODEL })).not.toHaveProperty('fallback');
  expect(() => choose(DEFAULT_MODEL, { fallback_model: 'claude-next' })).toThrow('no known price');
});

test("a prompt beyond a GPT model's window is held and charged at OpenAI's premium", () => {
  const model = findModel('openai/gpt-6-sol', [], FILE);
  const cost = (input_tokens: number) =>
    costOf(model, { input_tokens, output_tokens: 1000, cache_read_tokens: 0, cache_write_tokens: 0 }) / 1e9;

  expect(cost(272_000)).toBe(0.554);
  expect(cost(500_000)).toBe(2.015);
  expect(worstCase(model, 500_000, 1000) / 1e9).toBe(2.515);
});
