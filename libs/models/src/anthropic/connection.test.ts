import { expect, onTestFinished, test, vi } from 'vitest';
import { anthropicProvider } from './provider';

const error = (code: string, syscall?: string, message = code) => Object.assign(new Error(message), { code, syscall });
const refused = error('ECONNREFUSED', 'connect');

// Loopback cannot give these, so fetch fails here as Node's does.
test.each<[Error, boolean]>([
  [error('ENOTFOUND', 'getaddrinfo'), false],
  [error('EAI_AGAIN', 'getaddrinfo'), false],
  [error('ETIMEDOUT', 'connect'), false],
  [error('UND_ERR_CONNECT_TIMEOUT', undefined, 'Connect Timeout Error'), false],
  [error('SELF_SIGNED_CERT_IN_CHAIN'), false],
  [new AggregateError([refused, error('ENETUNREACH', 'connect')]), false],
  [error('ETIMEDOUT', 'read'), true],
  [error('EHOSTUNREACH', 'write'), true],
  [error('UND_ERR_HEADERS_TIMEOUT'), true],
])('%s: maybe billed is %s', async (cause, maybe_billed) => {
  const fetch = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new TypeError('fetch failed', { cause }));
  onTestFinished(() => fetch.mockRestore());
  const outcome = await anthropicProvider({ apiKey: 'test-key', baseUrl: 'http://127.0.0.1:1' }).send(
    { model: 'claude-sonnet-5-6', system: '', tools: [], messages: [], max_tokens: 1 },
    new AbortController().signal,
  );
  expect(outcome).toMatchObject({ failure: { cause: 'transient', maybe_billed } });
  expect(fetch).toHaveBeenCalledOnce();
});
