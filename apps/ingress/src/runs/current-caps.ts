import { Conflict, type Caps, type RunRequest } from '@zombie/contracts';
import { noSuchZombie, type Registry } from '@zombie/zombies';

/** The caps for more work on a run. An installed zombie's may have been raised, or lowered, since the run began. */
export async function currentCaps(registry: Registry, { profile, trigger, fork }: RunRequest): Promise<Caps> {
  if (!trigger) return profile.budget;
  const zombie = await registry.find(profile.name);
  if (!zombie && fork) return profile.budget;
  if (!zombie) throw noSuchZombie(profile.name);
  if (zombie.state !== 'killed') return zombie.profile.budget;
  throw new Conflict(`The zombie "${zombie.name}" was killed. Install it again to go on with its runs.`);
}
