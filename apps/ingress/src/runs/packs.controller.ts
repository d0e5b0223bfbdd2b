import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Controller } from '@nestjs/common';
import type { Caller } from '@zombie/access';
import { HistoryPack, withPacks } from '@zombie/contracts';
import { Bus, type Bucket } from '@zombie/messaging';
import { z } from 'zod';
import { Input, Route, type Call } from '../http/route';

/** A token builds only on what it uploaded itself, so no other caller decides what its sandboxes hold. */
const keyOf = ({ name }: Caller, repo: string): string =>
  createHash('sha256')
    .update(JSON.stringify([name, repo]))
    .digest('hex');

/** Which history packs of a repo are stored, so that a client uploads only what is new. */
@Controller()
export class PacksController {
  private opened: Bucket<HistoryPack[]> | undefined;

  constructor(private readonly bus: Bus) {}

  @Route('listPacks')
  async list(@Input() { params, caller }: Call<'listPacks'>): Promise<{ packs: HistoryPack[] }> {
    return { packs: (await (await this.bucket()).get(keyOf(caller, params.hash))) ?? [] };
  }

  @Route('keepPacks')
  async keep(@Input() { params, caller, body }: Call<'keepPacks'>): Promise<{ lost: string[] }> {
    const blobs = body.packs.map(({ pack }) => pack.blob);
    const found = await Promise.all(blobs.map((blob) => this.bus.blobs.find(blob)));
    const lost = blobs.filter((_, index) => !found[index]);
    const bucket = await this.bucket();
    return bucket.update(keyOf(caller, params.hash), (listed = []) => {
      const value = withPacks(listed, body.packs, new Set(lost));
      return Promise.resolve({ result: { lost }, ...(!isDeepStrictEqual(value, listed) && { value }) });
    });
  }

  private async bucket(): Promise<Bucket<HistoryPack[]>> {
    const open = (): Promise<Bucket<HistoryPack[]>> => this.bus.bucket('packs', z.array(HistoryPack));
    return (this.opened ??= (await open()).recreatedBy(open));
  }
}
