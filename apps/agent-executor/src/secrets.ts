import { Inject, Injectable } from '@nestjs/common';
import { driverOf } from '@zombie/agents';
import { BadInput, httpOrigin, upstreamOf, type GitHubAccess, type Profile, type RunRequest } from '@zombie/contracts';
import { nextStep } from '@zombie/decide';
import { EventStore } from '@zombie/event-store';
import { apiAt, gitLoginAt, type ForgeApi, type ForgeKeys } from '@zombie/forges';
import type { Step } from '@zombie/run';
import { toolNamed } from '@zombie/tools';
import { Vault, type Findings, type LoginAnswer, type LoginRequest, type Mask } from '@zombie/vault';
import { SETTINGS, type ExecutorSettings } from './settings';

/** The gate-runner asks again after any failure that may pass. */
const MINTING_MS = 30_000;

const REACH_THE_REMOTE: readonly Step['kind'][] = ['inspect', 'rejoin', 'update', 'push'];

/** A zombie with no tool for editing is there to read, and may well have a token that only reads. */
const pushes = ({ agent, trigger, profile }: RunRequest): boolean =>
  agent !== null && (!trigger || profile.agent !== undefined || profile.tools.some((tool) => toolNamed(tool)?.edits));

/** The executor's secrets, for the steps that take one to the network's edge. */
@Injectable()
export class ExecutorSecrets {
  readonly github: GitHubAccess;

  constructor(
    private readonly vault: Vault,
    private readonly events: EventStore,
    @Inject(SETTINGS) settings: ExecutorSettings,
  ) {
    this.github = settings.github;
  }

  /** Undefined if the remote is on no forge that is known. Throws a BadInput if there is no fit token. */
  async apiAt(url: string, profile: Profile, signal: AbortSignal): Promise<ForgeApi | undefined> {
    return apiAt(url, await this.keysOf(profile), signal);
  }

  private async keysOf(profile: Profile): Promise<ForgeKeys> {
    return { profile, credentials: (await this.vault.read()).credentials, github: this.github };
  }

  /** For a gate-runner, which gets a login only where the run's log calls for one. */
  async loginFor({ run, url }: LoginRequest): Promise<LoginAnswer> {
    const state = (await this.events.load(run))?.state;
    const origin = httpOrigin(url);
    const remotes = state && [upstreamOf(state.request.source)?.url, state.request.after?.url];
    if (!state || !origin || !remotes?.includes(url)) return { kind: 'denied' };
    if (!REACH_THE_REMOTE.includes(nextStep(state, driverOf(state)).kind)) return { kind: 'denied' };
    try {
      const { request } = state;
      const login = await gitLoginAt(url, await this.keysOf(request.profile), AbortSignal.timeout(MINTING_MS));
      return { kind: 'granted', login, pushes: pushes(request) };
    } catch (error) {
      if (error instanceof BadInput) return { kind: 'unfit', message: error.message };
      throw error;
    }
  }

  async mask(): Promise<Mask> {
    return (await this.vault.read()).mask;
  }

  async find(text: string): Promise<Findings> {
    return (await this.vault.read()).find(text);
  }
}
