import { messageOf, type ModelOutcome, type ModelProvider } from '@zombie/contracts';

/** No request can be sent until a person has mended the installation. */
export const unusable = (message: string): ModelOutcome => ({
  failure: { cause: 'permanent', trouble: 'account', message, maybe_billed: false },
});

const CANCELLED: ModelOutcome = {
  failure: { cause: 'transient', message: 'The request was cancelled unsent.', maybe_billed: false },
};

/** An SDK is large, so it is loaded for the first request. With a `fault` in the settings, none is sent. */
export function lazyProvider(
  sdk: string,
  fault: string | undefined,
  load: () => Promise<ModelProvider>,
): ModelProvider {
  let loaded: Promise<ModelProvider> | undefined;
  const withSdk = async (
    signal: AbortSignal,
    ask: (provider: ModelProvider) => Promise<ModelOutcome> | undefined,
  ): Promise<ModelOutcome> => {
    if (fault) return unusable(fault);
    return (loaded ??= load()).then(
      (provider) => (signal.aborted ? CANCELLED : (ask(provider) ?? unusable(`${sdk} serves no outside agent.`))),
      (error: unknown) => unusable(`The ${sdk} SDK did not load: ${messageOf(error)}. Install zombiectl again.`),
    );
  };
  return {
    send: (request, signal) => withSdk(signal, (provider) => provider.send(request, signal)),
    relay: (call, pass, signal) => withSdk(signal, (provider) => provider.relay?.(call, pass, signal)),
  };
}
