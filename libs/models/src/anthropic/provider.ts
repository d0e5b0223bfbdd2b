import { messageOf, type ModelOutcome, type ModelProvider } from '@zombie/contracts';
import type { ClientSettings } from './client';

const DEFAULT_BASE_URL = 'https://api.anthropic.com';
const DEFAULT_IDLE_TIMEOUT_MS = 300_000;

export interface AnthropicOptions {
  apiKey: string;
  baseUrl?: string;
  /** The longest silence, before the reply starts or within it. */
  idleTimeoutMs?: number;
}

/** Neither value is quoted: a URL may hold a password. */
function faultIn({ apiKey, baseUrl }: ClientSettings): string | undefined {
  if (apiKey === '') return 'There is no API key. Set ANTHROPIC_API_KEY.';
  if (!/^[!-~]+$/.test(apiKey)) return 'ANTHROPIC_API_KEY holds a space or a character that no key has. Copy it again.';
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return undefined;
  return `ANTHROPIC_BASE_URL must be an http or https URL with no user or password, such as ${DEFAULT_BASE_URL}.`;
}

const unsent = (message: string): ModelOutcome => ({ failure: { cause: 'permanent', message, maybe_billed: false } });

export function anthropicProvider(options: AnthropicOptions): ModelProvider {
  const settings: ClientSettings = {
    apiKey: options.apiKey.trim(),
    baseUrl: options.baseUrl?.trim() || DEFAULT_BASE_URL,
    idleTimeoutMs: options.idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
  };
  const fault = faultIn(settings);
  let connected: Promise<ModelProvider> | undefined;

  return {
    async send(request, signal) {
      if (fault) return unsent(fault);
      // The SDK is large, and a runtime that is idle has no need of it.
      connected ??= import('./client').then(({ connect }) => connect(settings));
      return connected.then(
        (provider) => provider.send(request, signal),
        (error: unknown) => unsent(`The Anthropic SDK did not load: ${messageOf(error)}. Install zombiectl again.`),
      );
    },
  };
}
