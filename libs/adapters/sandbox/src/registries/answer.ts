import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { endToEnd } from '../network/carry';

const TEXT = /^text\/|json|xml/;

/** Passes an answer on, without cookies or a secret that it repeats. */
export async function passAnswer(
  answer: IncomingMessage,
  response: ServerResponse,
  secrets: readonly string[],
): Promise<void> {
  const { statusCode: status = 502, headers } = answer;
  const isSearched = secrets.length > 0 && (status >= 300 || TEXT.test(headers['content-type'] ?? ''));
  const isZipped = isSearched && headers['content-encoding'] === 'gzip';
  const dropped = ['set-cookie', 'alt-svc', ...(isZipped ? ['content-encoding', 'content-length'] : [])];
  const kept = Object.entries(endToEnd(answer)).flatMap(([name, values = []]) =>
    dropped.includes(name) ? [] : [[name, values.map((value) => masked(value, secrets))] as const],
  );
  response.writeHead(status, Object.fromEntries(kept));
  if (!isSearched) return pipeline(answer, response);
  const mask = (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> => maskedStream(chunks, secrets);
  return isZipped ? pipeline(answer, createGunzip(), mask, response) : pipeline(answer, mask, response);
}

const masked = (value: string, secrets: readonly string[]): string =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, 'x'.repeat(secret.length)), value);

export async function* maskedStream(chunks: AsyncIterable<Buffer>, secrets: readonly string[]): AsyncIterable<Buffer> {
  const longest = Math.max(...secrets.map(({ length }) => length));
  let held = '';
  for await (const chunk of chunks) {
    const all = masked(held + chunk.toString('latin1'), secrets);
    held = all.slice(-longest);
    yield Buffer.from(all.slice(0, -longest), 'latin1');
  }
  yield Buffer.from(held, 'latin1');
}
