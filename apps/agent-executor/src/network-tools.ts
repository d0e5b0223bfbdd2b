import { Injectable } from '@nestjs/common';
import type { NetworkCall, Profile, ToolResult } from '@zombie/contracts';
import { send } from '@zombie/egress';
import { outlast } from '@zombie/messaging';
import { Vault, WrongKey } from '@zombie/vault';
import { Echoes } from '@zombie/zombies';

@Injectable()
export class NetworkTools {
  private confirm = (): Promise<void> => Promise.resolve();

  constructor(
    private readonly vault: Vault,
    private readonly echoes: Echoes,
  ) {}

  /** For one run. `confirm` rejects if it has gone to another worker while this one stood still. */
  guardedBy(confirm: () => Promise<void>): NetworkTools {
    const tools = new NetworkTools(this.vault, this.echoes);
    tools.confirm = confirm;
    return tools;
  }

  /** Rejects only before anything was sent, or when `signal` fires. */
  async run(profile: Profile, call: NetworkCall, signal: AbortSignal): Promise<ToolResult> {
    try {
      const { credentials, mask } = await outlast(() => this.vault.read(), signal);
      const beforeWrite = (texts: readonly string[]): Promise<void> =>
        outlast(() => this.echoes.remember(profile.name, texts), signal).then(this.confirm);
      await this.confirm();
      return await send(call, { profile, credentials, mask, signal, beforeWrite });
    } catch (error) {
      // Even a request without a credential stays here, since its response could not be masked.
      if (error instanceof WrongKey) return { text: `Not sent. ${error.message}`, is_error: true };
      throw error;
    }
  }
}
