export { anthropicProvider } from './anthropic/provider';
export type { AnthropicOptions } from './anthropic/provider';
export { builtInModels, DEFAULT_MODEL, findModel } from './catalog';
