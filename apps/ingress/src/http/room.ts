import type { onRequestAsyncHookHandler } from 'fastify';
import type { Disk } from '../operator/disk';

/** The routes that start a run without going through `Triggers`, or store what one starts from. */
const NEW_WORK = ['/v1/runs', '/v1/runs/:run/resume', '/v1/runs/:run/fork', '/v1/blobs'];

export const refusalWhenFull =
  (disk: Disk): onRequestAsyncHookHandler =>
  async ({ method, routeOptions: { url = '' } }) => {
    if (method !== 'GET' && NEW_WORK.includes(url)) await disk.requireRoom();
  };
