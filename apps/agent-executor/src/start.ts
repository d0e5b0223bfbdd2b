import { vaultKeyOf } from '@zombie/hosting/host-file';
import { inHome } from '@zombie/hosting/settings';
import { signerOf } from '@zombie/hosting/signer';
import type { Starter } from '@zombie/hosting/starter';
import { accessProblem, fingerprint, keyFor, loadModel, modelProviders } from '@zombie/models';
import { startAgentExecutor } from './agent-executor.module';

export const start: Starter = (context, settings) => {
  const { modelAccess } = settings;
  const [own, { adopts }] = [fingerprint(modelAccess), settings];
  return startAgentExecutor(context, {
    // A server works for everyone. A command must not spend its key on, or fail, a paused run that it knows nothing of.
    pays: ({ key_id, run, trigger, profile, agent }) =>
      !!agent &&
      !accessProblem(modelAccess, agent.model.id) &&
      !(agent.reviewer && accessProblem(modelAccess, agent.reviewer.id)) &&
      (context.alwaysOn ||
        [agent.model, agent.model.fallback ?? agent.model].every(({ id }) => keyFor(id, key_id) === keyFor(id, own)) ||
        adopts === run ||
        (trigger !== undefined && adopts === profile.name)),
    provider: modelAccess && modelProviders(modelAccess),
    loadModel: (id) => loadModel(id, inHome(settings, 'models.yaml')),
    github: settings.github,
    publicUrl: settings.publicUrl,
    vaultKey: vaultKeyOf(settings),
    signer: signerOf(settings),
  });
};
