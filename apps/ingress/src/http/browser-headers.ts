import type { onRequestHookHandler } from 'fastify';

/** No response is guessed at, framed or embedded by another origin. They go on the raw response, so streams have them. */
export const browserHeaders: onRequestHookHandler = (_request, { raw }, done) => {
  raw.setHeader('x-content-type-options', 'nosniff');
  raw.setHeader('cross-origin-resource-policy', 'same-origin');
  raw.setHeader('content-security-policy', "default-src 'none'; frame-ancestors 'none'");
  raw.setHeader('cache-control', 'no-store');
  done();
};
