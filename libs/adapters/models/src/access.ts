import { createHash } from 'node:crypto';
import type { ModelOutcome, ModelProvider, ModelRequest } from '@zombie/contracts';
import { unusable } from './lazy-provider';
import { adapterOf, ADAPTERS } from './providers';

/** The options of each provider that is set up, by its name. */
export type ModelAccess = Readonly<Record<string, object | undefined>>;

/** The clouds are in the guide. */
export const HOW_TO_SET_UP = ADAPTERS.filter((adapter) => !('listedAs' in adapter))
  .map(({ prefix, setUp }) => (prefix ? `For a model named ${prefix}<id>, set ${setUp}.` : `Set ${setUp}.`))
  .join(' ');

/** An empty variable counts as unset, as in a CI job whose secret is missing. */
const modelVariablesIn = (env: NodeJS.ProcessEnv): Record<string, string> =>
  Object.fromEntries(
    ADAPTERS.flatMap(({ variables }) => Object.keys(variables))
      .map((name): [string, string] => [name, env[name]?.trim() ?? ''])
      .filter(([, value]) => value),
  );

/** The keys in the environment, by name. */
export const modelSecretsIn = (env: NodeJS.ProcessEnv): [string, string][] =>
  ADAPTERS.flatMap((adapter) => [
    ...adapter.secrets.map((name): [string, string] => [name, env[name]?.trim() ?? '']),
    ...(adapter.moreSecrets?.(env) ?? []),
  ]);

/** The names of the variables that are set, for the providers that are set up. */
export function variablesInUse(env: NodeJS.ProcessEnv): string[] {
  const given = modelVariablesIn(env);
  const setUp = ADAPTERS.filter((adapter) => adapter.optionsIn(given));
  return setUp.flatMap(({ variables }) => Object.keys(variables)).filter((name) => name in given);
}

/** Undefined unless a provider is set up. */
export function modelAccessIn(env: NodeJS.ProcessEnv): ModelAccess | undefined {
  const variables = modelVariablesIn(env);
  const access = Object.fromEntries(ADAPTERS.map((adapter) => [adapter.name, adapter.optionsIn(variables)]));
  return Object.values(access).some(Boolean) ? access : undefined;
}

/** Why this model cannot be called, and what to set. */
export function accessProblem(access: ModelAccess | undefined, model: string): string | undefined {
  const adapter = adapterOf(model);
  const options = access?.[adapter.name];
  if (options) return adapter.faultIn(options, model);
  const other = ADAPTERS.find(({ name, prefix }) => prefix && access?.[name]);
  const instead = other
    ? `, or choose a model of the provider that is set up, with ZOMBIE_MODEL=${other.prefix}<id>`
    : '';
  return `There is no model key for ${model}. Set ${adapter.setUp}${instead}.`;
}

/** Sends each request to the provider that its model names, which has only its own key. */
export function modelProviders(access: ModelAccess): ModelProvider {
  const connected = new Map(
    ADAPTERS.map((adapter) => {
      const options = access[adapter.name];
      return [adapter, options && adapter.connect(options)];
    }),
  );
  const problemWith = (model: string): string | undefined => accessProblem(access, model);
  const lacking = (model: string): Promise<ModelOutcome> => Promise.resolve(unusable(problemWith(model) ?? ''));
  return {
    problemWith,
    send: (request, signal) => connected.get(adapterOf(request.model))?.send(request, signal) ?? lacking(request.model),
    relay: (call, pass, signal) =>
      connected.get(adapterOf(call.model))?.relay?.(call, pass, signal) ?? lacking(call.model),
  };
}

/** The body that the model's provider sends for a request. */
export const wireRequest = (request: ModelRequest): object => adapterOf(request.model).render(request);

const digest = (options: object | undefined): string =>
  options ? createHash('sha256').update(JSON.stringify(options)).digest('hex').slice(0, 16) : '';

/** Tells two sets of model settings apart without showing either. It has a part for each provider. */
export const fingerprint = (access: ModelAccess | undefined): string | null =>
  access ? ADAPTERS.map(({ name }) => digest(access[name])).join('.') : null;

/** The part of a fingerprint that pays for a model. */
export const keyFor = (model: string, keyId: string | null | undefined): string | undefined =>
  keyId?.split('.')[ADAPTERS.indexOf(adapterOf(model))];
