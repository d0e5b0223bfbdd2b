import { Inject, Injectable } from '@nestjs/common';
import type { GitHubAccess, GitLogin, Profile } from '@zombie/contracts';
import { gitLoginFor, Vault, type Mask } from '@zombie/vault';
import { SETTINGS, type ExecutorSettings } from './settings';

/** The executor's secrets, for the steps that take one to the network's edge. */
@Injectable()
export class Secrets {
  readonly github: GitHubAccess;

  constructor(
    private readonly vault: Vault,
    @Inject(SETTINGS) settings: ExecutorSettings,
  ) {
    this.github = settings.github;
  }

  async loginAt(origin: string, profile: Profile): Promise<GitLogin | undefined> {
    return gitLoginFor(profile, origin, (await this.vault.read()).credentials, this.github);
  }

  async mask(): Promise<Mask> {
    return (await this.vault.read()).mask;
  }
}
