import { randomUUID } from 'node:crypto';
import { BadInput, IssuedToken, messageOf, TokenInfo, TokenPage, ZombieStatus } from '@zombie/contracts';
import { Api } from '../client/api';
import type { Common } from '../commands/common';
import { note, print, printJson } from '../display/output';
import { EXIT } from '../exit-codes';
import type { Settings } from '../settings';
import { zombiePath } from '../zombies/common';
import { printList } from './common';
import { allItems } from './pages';

export interface AddOptions extends Common {
  role: string;
  zombie?: string;
}

export async function add(settings: Settings, name: string, { role, zombie, json }: AddOptions): Promise<number> {
  if (role === 'trigger' && !zombie) throw new BadInput('Add --zombie NAME: a trigger token wakes one zombie.');
  const request = { name, role, zombie, request_id: randomUUID() };
  const issued = await Api.use(settings, 'read', async (api) => {
    // A token may be made before its zombie is installed, but a mistyped name must not wait for the first real alert.
    if (zombie) await api.json(ZombieStatus, zombiePath(zombie)).catch((error: unknown) => note(messageOf(error)));
    return api.json(IssuedToken, '/v1/tokens', request);
  });
  if (json) printJson(issued, 2);
  else {
    note(`Added "${issued.name}" (${issued.id}). Keep the token now, since it is not shown again:`);
    print([{ text: issued.token }]);
  }
  return EXIT.success;
}

export async function list(settings: Settings, options: Common): Promise<number> {
  printList(await Api.use(settings, 'read', (api) => allItems(api, TokenPage, '/v1/tokens')), options, {
    heads: ['ID', 'NAME', 'ROLE', 'ZOMBIE', 'CREATED'],
    rows: ({ id, name, role, zombie, created_at }) => [[id, name, role, zombie ?? '', created_at]],
    none: 'No tokens.',
  });
  return EXIT.success;
}

export async function revoke(settings: Settings, idOrName: string, { json }: Common): Promise<number> {
  // This is too short for a token itself, which must not end up in a URL or a message.
  if (!/^\w[\w.@-]{0,63}$/.test(idOrName))
    throw new BadInput('Give the id or the name of the token. "zombiectl token list" shows them.');
  const path = `/v1/tokens/${idOrName}`;
  const revoked = await Api.use(settings, 'read', (api) => api.json(TokenInfo, path, undefined, 'DELETE'));
  if (json) printJson(revoked, 2);
  else print([{ text: `Revoked "${revoked.name}" (${revoked.id}).` }]);
  return EXIT.success;
}
