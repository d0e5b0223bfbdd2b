import type { GitHubAccess, ModelProvider, ModelSpec, RunRequest } from '@zombie/contracts';
import type { Signer } from '@zombie/event-store';

export const SETTINGS = Symbol('settings');

export interface ExecutorSettings {
  /** Without one, the executor runs checks and ends cancelled runs, and leaves all other work to others. */
  provider: ModelProvider | undefined;
  /** Which runs it can call the model of, and may spend its key on. */
  pays: (request: RunRequest) => boolean;
  /** Prices a model that an outside agent asks for beside the run's own. Rejects with `BadInput` if it cannot. */
  loadModel?: (id: string) => Promise<ModelSpec>;
  signer: Signer;
  vaultKey: () => Buffer;
  github: GitHubAccess;
  /** Where people reach the console, for links in notifications. */
  publicUrl?: string;
}
