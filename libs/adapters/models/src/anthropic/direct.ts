import { Anthropic } from '@anthropic-ai/sdk';
import type { ModelProvider } from '@zombie/contracts';
import { connect, relayTo, type Platform } from './client';
import { customHeaders } from './headers';
import type { AnthropicSettings } from './provider';
import { renderRequest } from './request';

const platformOf = ({ apiKey, baseUrl, idleTimeoutMs, workspaceId, headers }: AnthropicSettings): Platform => ({
  api: 'the Anthropic API',
  host: new URL(baseUrl).host,
  idleTimeoutMs,
  headers: {
    authorization: `Bearer ${apiKey}`,
    ...(workspaceId && { 'anthropic-workspace-id': workspaceId }),
    ...customHeaders(headers),
  },
  keys: [apiKey],
  render: renderRequest,
  createClient: (options) => new Anthropic({ ...options, apiKey, baseURL: baseUrl }),
  fixes: {
    401: 'Check ANTHROPIC_API_KEY.',
    402: "Check the account's billing in the Claude Console.",
    403: 'Check that ANTHROPIC_API_KEY belongs to a workspace that may use this model.',
    404: "Check the model's id, and ANTHROPIC_BASE_URL if it is set: it should not end in /v1.",
    funds: 'Add credit in the Claude Console.',
    limit: "Raise the account's spend limit in the Claude Console, or wait until it resets.",
    workspace: 'Set ANTHROPIC_WORKSPACE_ID to a workspace of this key.',
    unreachable: 'Check the network, and ANTHROPIC_BASE_URL if it is set.',
    redirect: 'Set ANTHROPIC_BASE_URL to the final address.',
  },
});

export function connectDirectly(settings: AnthropicSettings): ModelProvider {
  const platform = platformOf(settings);
  const url = `${settings.baseUrl.replace(/\/+$/, '')}/v1/messages?beta=true`;
  return { ...connect(platform), relay: relayTo(url, platform) };
}
