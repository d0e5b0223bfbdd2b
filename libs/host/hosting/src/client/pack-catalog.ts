import { createHash } from 'node:crypto';
import type { Client } from '@zombie/api';
import type { PackCatalog } from '@zombie/contracts';

/** The server's catalog of the repo that has this name, so that any clone of it finds the same packs. */
export function catalogOn(api: Client, name: () => Promise<string>): PackCatalog {
  const params = async (): Promise<{ hash: string }> => ({
    hash: createHash('sha256')
      .update(await name())
      .digest('hex'),
  });
  return {
    list: async () => (await api.call('listPacks', { params: await params() })).packs,
    keep: async (packs) => (await api.call('keepPacks', { params: await params(), body: { packs } })).lost.length === 0,
  };
}
