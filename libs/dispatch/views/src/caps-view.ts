import { Injectable } from '@nestjs/common';
import { CAPS_KEY, hasCap, operatorRpc, StoredCaps, type InstallationStatement } from '@zombie/contracts';
import { Bus, Unanswered, type Bucket } from '@zombie/messaging';

const PATIENCE_MS = 2000;

/** For answers that mention the installation's caps in passing, and must not fail or wait long for the ledger. */
@Injectable()
export class CapsView {
  private bucket: Bucket<StoredCaps> | undefined;

  constructor(private readonly bus: Bus) {}

  /** Undefined if no cap is set, or no ledger answers. Nothing is spent without one. */
  async statement(): Promise<InstallationStatement | undefined> {
    this.bucket ??= await this.bus.bucket('caps', StoredCaps);
    if (!hasCap((await this.bucket.get(CAPS_KEY)) ?? {})) return undefined;
    return this.bus.calls.once(operatorRpc.installation, {}, { timeoutMs: PATIENCE_MS }).catch((error: unknown) => {
      if (error instanceof Unanswered) return undefined;
      throw error;
    });
  }
}
