import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { Controller, Inject, Res } from '@nestjs/common';
import { BYTES, type ResponseOf } from '@zombie/api';
import { backUp, fingerprintOf, type BackupHeader } from '@zombie/backup';
import { operatorRpc, Slots } from '@zombie/contracts';
import { dropIndexes, INDEXES, openIndex, rawKeyOf } from '@zombie/event-store';
import { Listing } from '@zombie/listing';
import { Bus, LOG } from '@zombie/messaging';
import { ensureSlots, zombiesWithRuns } from '@zombie/slots';
import type { Log } from '@zombie/telemetry';
import { Vault, WrongKey } from '@zombie/vault';
import { SpendIndex } from '@zombie/views';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Route } from '../http/route';
import { SETTINGS, type IngressSettings } from '../settings';

const REBUILD_MS = 60 * 60_000;

@Controller()
export class BackupController {
  constructor(
    private readonly bus: Bus,
    private readonly vault: Vault,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
    @Inject(LOG) private readonly log: Log,
  ) {}

  @Route('getBackup')
  async backup(@Res() reply: FastifyReply): Promise<void> {
    const header: BackupHeader = {
      kind: 'header',
      created_at: new Date().toISOString(),
      keys: { signing: rawKeyOf(this.settings.signer.publicKey), vault: await this.vaultFingerprint() },
      models: await readFile(this.settings.modelsFile, 'utf8').catch((error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return null;
        throw error;
      }),
    };
    const bytes = Readable.from(backUp(this.bus, header), { objectMode: false });
    // The client sees only that the answer breaks off.
    bytes.on('error', (error) => this.log.error({ err: error }, 'a backup failed'));
    await reply.type(BYTES).send(bytes);
  }

  @Route('reindex')
  async reindex(): Promise<ResponseOf<'reindex'>> {
    const { streams, calls } = this.bus;
    await dropIndexes(this.bus);
    const slots = await openIndex(this.bus, 'slots', Slots);
    for (const zombie of await zombiesWithRuns(streams)) await ensureSlots(streams, slots, zombie);
    await Promise.all([
      new Listing(this.bus).catchUp(),
      new SpendIndex(this.bus).catchUp(),
      calls.once(operatorRpc.accounts, {}, { timeoutMs: REBUILD_MS }),
    ]);
    return { rebuilt: [...INDEXES] };
  }

  /** Null if nothing is sealed, or if this server's key is not the one that it was sealed with. */
  private async vaultFingerprint(): Promise<string | null> {
    if ((await (await this.bus.bucket('vault', z.unknown())).keys('>')).length === 0) return null;
    try {
      await this.vault.read();
      return fingerprintOf(this.settings.vaultKey());
    } catch (error) {
      if (error instanceof WrongKey) return null;
      throw error;
    }
  }
}
