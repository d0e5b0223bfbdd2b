import { HistoryPack, Sha256 } from '@zombie/contracts';
import { z } from 'zod';
import type { RouteTable } from './route';

const Packs = z.object({ packs: z.array(HistoryPack).max(1000).describe('Each comes after the one that it is `on`.') });

export const packRoutes = {
  listPacks: {
    method: 'GET',
    path: '/v1/packs/:hash',
    access: 'admin',
    summary: "The packs of a repo's history that this token has stored",
    details: "`hash` is the SHA-256 of the repo's name.",
    response: Packs,
  },
  keepPacks: {
    method: 'POST',
    path: '/v1/packs/:hash',
    access: 'admin',
    summary: 'Note the packs that a base stands on, for later bases of that repo',
    body: Packs,
    response: z.object({ lost: z.array(Sha256).describe('The blobs among them that are not stored.') }),
  },
} as const satisfies RouteTable;
