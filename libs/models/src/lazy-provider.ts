import { messageOf, type ModelFailure, type ModelOutcome, type ModelProvider } from '@zombie/contracts';

export const unsent = (message: string, cause: ModelFailure['cause'] = 'permanent'): ModelOutcome => ({
  failure: { cause, message, maybe_billed: false },
});

/** An SDK is large, so it is loaded for the first request. With a `fault` in the settings, none is sent. */
export function lazyProvider(
  sdk: string,
  fault: string | undefined,
  load: () => Promise<ModelProvider>,
): ModelProvider {
  let loaded: Promise<ModelProvider> | undefined;
  return {
    async send(request, signal) {
      if (fault) return unsent(fault);
      return (loaded ??= load()).then(
        (provider) =>
          signal.aborted ? unsent('The request was cancelled unsent.', 'transient') : provider.send(request, signal),
        (error: unknown) => unsent(`The ${sdk} SDK did not load: ${messageOf(error)}. Install zombiectl again.`),
      );
    },
  };
}
