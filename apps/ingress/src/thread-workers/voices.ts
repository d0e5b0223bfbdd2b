import { Inject, Injectable } from '@nestjs/common';
import { BadInput, type Place, type Voice, type Zombie } from '@zombie/contracts';
import { forgeAt } from '@zombie/forges';
import { slackVoice } from '@zombie/slack';
import { Vault } from '@zombie/vault';
import { SETTINGS, type IngressSettings } from '../settings';

@Injectable()
export class Voices {
  constructor(
    private readonly vault: Vault,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Undefined where nothing is posted: the thread itself has the answer, or the zombie no longer listens there. */
  async at(
    zombie: Zombie,
    place: Place,
    signal: AbortSignal,
  ): Promise<{ voice: Voice; hasApprovers: boolean } | undefined> {
    const trigger = zombie.triggers.find(({ type }) => type === place.kind);
    if (!trigger || !('approvers' in trigger)) return undefined;
    const { credentials } = await this.vault.read();
    const hasApprovers = trigger.approvers.length > 0;
    if (place.kind === 'slack' && trigger.type === 'slack')
      return { voice: slackVoice(trigger, place, credentials), hasApprovers };
    if (place.kind !== 'forge') return undefined;
    const forge = forgeAt(place.repo, { profile: zombie.profile, credentials, github: this.settings.github }, signal);
    if (!forge) throw new BadInput(`${place.repo} is not on the forge of "${zombie.name}".`);
    return { voice: forge.voice(place.number), hasApprovers };
  }
}
