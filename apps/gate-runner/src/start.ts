import { claimCheckouts } from '@zombie/hosting/checkouts';
import { lazySandbox } from '@zombie/hosting/sandbox';
import { inHome } from '@zombie/hosting/settings';
import type { Starter } from '@zombie/hosting/starter';
import { startGateRunner } from './gate-runner.module';

export const start: Starter = async (context, settings) => {
  const claimed = await claimCheckouts(settings);
  const sandbox = lazySandbox(settings);
  const signers = inHome(settings, 'signers');
  const service = await startGateRunner(context, {
    root: claimed.root,
    sandbox,
    signers,
    hostEnv: settings.env,
    cache: { folder: claimed.cache, maxBytes: settings.cacheBytes },
  });
  return { close: () => service.close().finally(() => claimed.release()) };
};
