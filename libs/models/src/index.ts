export { renderRequest as wireRequest } from './anthropic/request';
export { anthropicProvider } from './anthropic/provider';
export { DEFAULT_MODEL } from './catalog';
export { loadModel } from './load-model';
