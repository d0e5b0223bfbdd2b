import type { IncomingHttpHeaders } from 'node:http';
import type { Dialect } from './dialects';

const BETAS = 'anthropic-beta';

/** The agent's headers that go on to the provider. A beta that is not on the list could change the price. */
export function headersToPass(
  given: IncomingHttpHeaders,
  dialect: Dialect,
  noCharge: readonly string[],
): { headers: Record<string, string>; betas: string | undefined } {
  const isKnown = (beta: string): boolean =>
    [beta, beta.replace(/-\d{4}-?\d\d-?\d\d$/, '')].some((name) => [...dialect.betas, ...noCharge].includes(name));
  const betas =
    String(given[BETAS] ?? '')
      .split(/ *, */)
      .filter(isKnown)
      .join() || undefined;
  const kept = Object.entries(given).flatMap(([name, value]): [string, string][] =>
    dialect.headers.test(name) ? [[name, String(value)]] : [],
  );
  return { headers: { ...Object.fromEntries(kept), ...(betas && { [BETAS]: betas }) }, betas };
}
