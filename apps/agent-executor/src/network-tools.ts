import { Injectable } from '@nestjs/common';
import type { NetworkCall, Profile, ToolResult } from '@zombie/contracts';

@Injectable()
export class NetworkTools {
  /** Rejects only before anything was sent, or when `signal` fires. */
  run(profile: Profile, call: NetworkCall, signal: AbortSignal): Promise<ToolResult> {
    signal.throwIfAborted();
    return Promise.resolve({ text: `${profile.name} cannot use ${call.name} in this build.`, is_error: true });
  }
}
