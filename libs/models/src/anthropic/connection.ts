/** No connection was made, so nothing can have been billed. */
export class Unreachable extends Error {
  // The reason stays out of the message: the SDK swaps an error that speaks of a timeout for one with no cause.
  constructor(readonly reason: string) {
    super('No connection');
  }
}

const HANDSHAKE_CODES =
  /^UND_ERR_CONNECT_TIMEOUT$|CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$|^ERR_SSL_WRONG_VERSION_NUMBER$/;

/** The reason, if this error arose before any byte of the request could leave. */
export function whyUnreachable(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  // A host with several addresses fails once for each.
  if (error instanceof AggregateError) {
    const reasons = error.errors.map(whyUnreachable);
    return reasons.every(Boolean) ? reasons[0] : undefined;
  }
  const { code = error.message, syscall } = error as NodeJS.ErrnoException;
  const early = syscall === 'connect' || syscall === 'getaddrinfo' || code === 'bad port' || HANDSHAKE_CODES.test(code);
  return early ? code : whyUnreachable(error.cause);
}

/** A `fetch` that follows no redirect, and tells a connection that was never made from one that broke. */
export async function directFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  try {
    return await fetch(url, { ...init, redirect: 'manual' });
  } catch (error) {
    const reason = whyUnreachable(error);
    throw reason ? new Unreachable(reason) : error;
  }
}
