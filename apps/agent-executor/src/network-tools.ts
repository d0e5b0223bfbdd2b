import { Injectable } from '@nestjs/common';
import type { NetworkCall, Profile, ToolResult } from '@zombie/contracts';
import { send } from '@zombie/egress';
import { Vault, WrongKey } from '@zombie/vault';
import { Echoes } from '@zombie/zombies';

@Injectable()
export class NetworkTools {
  constructor(
    private readonly vault: Vault,
    private readonly echoes: Echoes,
  ) {}

  /** Rejects only before anything was sent, or when `signal` fires. */
  async run(profile: Profile, call: NetworkCall, signal: AbortSignal): Promise<ToolResult> {
    try {
      const { credentials, mask } = await this.vault.read();
      const beforeWrite = (texts: readonly string[]): Promise<void> => this.echoes.remember(profile.name, texts);
      return await send(call, { profile, credentials, mask, signal, beforeWrite });
    } catch (error) {
      // Even a request without a credential stays here, since its response could not be masked.
      if (error instanceof WrongKey) return { text: `Not sent. ${error.message}`, is_error: true };
      throw error;
    }
  }
}
