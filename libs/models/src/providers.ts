import { providerOf, type ModelProvider, type ModelRequest } from '@zombie/contracts';
import { anthropicProvider, type AnthropicOptions } from './anthropic/provider';
import { renderRequest as anthropicRequest } from './anthropic/request';
import { unsent } from './lazy-provider';
import { faultIn, openAiProvider, type OpenAiOptions } from './openai/provider';
import { renderRequest as openAiRequest } from './openai/request';

/** The providers that are set up. */
export interface ModelAccess {
  anthropic?: AnthropicOptions;
  openai?: OpenAiOptions;
}

/** Why this model cannot be called, and what to set. */
export function accessProblem(access: ModelAccess | undefined, model: string): string | undefined {
  if (providerOf(model) === 'openai') {
    if (access?.openai) return faultIn(access.openai);
    return `There is no server for ${model}. Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for a server of your own.`;
  }
  if (access?.anthropic) return undefined;
  const other = access?.openai
    ? ', or choose a model of your OpenAI-compatible server with ZOMBIE_MODEL=openai/<id>'
    : '';
  return `There is no model key for ${model}. Set ANTHROPIC_API_KEY${other}.`;
}

/** Sends each request to the provider that its model names, which has only its own key. */
export function modelProviders(access: ModelAccess): ModelProvider {
  const providers = {
    anthropic: access.anthropic && anthropicProvider(access.anthropic),
    openai: access.openai && openAiProvider(access.openai),
  };
  const problemWith = (model: string): string | undefined => accessProblem(access, model);
  return {
    problemWith,
    send: (request, signal) =>
      providers[providerOf(request.model)]?.send(request, signal) ??
      Promise.resolve(unsent(problemWith(request.model) ?? '')),
  };
}

/** The body that the model's provider sends for a request. */
export const wireRequest = (request: ModelRequest): object =>
  providerOf(request.model) === 'openai' ? openAiRequest(request) : anthropicRequest(request);
