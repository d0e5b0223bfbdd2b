import { nearest } from '@zombie/bundle';
import { BadInput, type Effort, type ModelSpec, type Prices } from '@zombie/contracts';
import { builtInModels } from './built-in';
import { adapterOf } from './providers';

/** Beside the built-in models, these families see pictures. A server refuses one for a model that does not. */
const SEEING = /claude|gemini|gpt-(4o|4\.1|[5-9])/;

const familyOf = (id: string): string => id.replace(/[-@]\d{8}$/, '');

/** It holds the highest known price of each kind, so a line that is pasted unchanged errs towards spending less. */
function lineToAdd(id: string): string {
  const prices = (['input', 'output', 'cache_read', 'cache_write'] as const).map(
    (kind) => `${kind}: ${Math.max(...builtInModels.map((model) => model.prices[kind]))}`,
  );
  const key = /^[a-z][\w./-]*$/i.test(id) ? id : JSON.stringify(id);
  return `${key}: { context_tokens: ${adapterOf(id).unpriced.contextTokens}, ${prices.join(', ')} }`;
}

function hintFor(id: string, known: readonly string[]): string {
  const guess =
    known.find((each) => each === adapterOf(each).prefix + id || each.startsWith(`claude-${id}-`)) ??
    nearest(id, known);
  const hint = guess ? `Did you mean ${guess}?` : adapterOf(id).unpriced.hint(id);
  return hint && ` ${hint}`;
}

function scaled(model: ModelSpec, factor: number): ModelSpec {
  const scale = (prices: Prices): Prices =>
    Object.fromEntries(
      Object.entries(prices).map(([kind, price]) => [kind, Number((price * factor).toFixed(6))]),
    ) as Prices;
  const { prices, long_context: long } = model;
  return { ...model, prices: scale(prices), ...(long && { long_context: { ...long, prices: scale(long.prices) } }) };
}

function builtIn(id: string): ModelSpec | undefined {
  const { id: listed, priceFactor = 1 } = adapterOf(id).listedAs?.(id) ?? { id };
  const model = builtInModels.find((spec) => spec.id === familyOf(listed));
  return model && scaled(model, priceFactor);
}

export function findModel(id: string, overrides: readonly ModelSpec[], modelsFile: string): ModelSpec {
  const [name, adapter] = [JSON.stringify(id), adapterOf(id)];
  if (id && id === adapter.prefix)
    throw new BadInput(`The model ${name} lacks the server's name for it, as in ${id}qwen3:8b.`);

  const known = [...overrides, ...builtInModels];
  const [family, listed] = [familyOf(id), builtIn(id)];
  const own = overrides.find((spec) => spec.id === id) ?? overrides.find((spec) => spec.id === family);
  // Prices of one's own change nothing about what a model can do.
  const model = own ? { efforts: listed?.efforts, thinking_summary: listed?.thinking_summary, ...own } : listed;
  if (model) {
    const spec = { ...((listed ?? SEEING.test(id)) && { vision: true }), ...model, id };
    return adapter.complete?.(spec) ?? spec;
  }

  const hint = hintFor(
    family,
    known.map((spec) => spec.id),
  );
  throw new BadInput(
    `The model ${name} has no known price, so no budget could hold it.${hint}\n` +
      `To use it, add this line to ${modelsFile}, with its own context size and dollars per million tokens:\n` +
      `  ${lineToAdd(id)}`,
  );
}

/** What a profile asks of its model. With `mayLackEffort`, one that lacks the level works at its default. */
export interface ModelChoices {
  effort?: Effort;
  fallback_model?: string;
  mayLackEffort?: boolean;
}

/** A fallback that lacks the level of effort works at its default. */
export function chooseModel(
  id: string,
  { effort, fallback_model, mayLackEffort }: ModelChoices,
  overrides: readonly ModelSpec[],
  modelsFile: string,
): ModelSpec {
  const find = (name: string): ModelSpec => {
    const model = findModel(name, overrides, modelsFile);
    return effort && model.efforts?.includes(effort) ? { ...model, effort } : model;
  };
  const model = find(id);
  if (effort && !model.effort && !mayLackEffort) {
    throw new BadInput(
      model.efforts?.length
        ? `${id} has no effort "${effort}". Choose one of ${model.efforts.join(', ')}.`
        : `${id} has no setting for effort. Leave it out, or choose another model. If it has one, list its levels in ${modelsFile}, as in efforts: [low, medium, high].`,
    );
  }
  // With --model, the fallback may be the model itself.
  return fallback_model && fallback_model !== id ? { ...model, fallback: find(fallback_model) } : model;
}
