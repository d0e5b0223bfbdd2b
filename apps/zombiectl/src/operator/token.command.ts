import { randomUUID } from 'node:crypto';
import type { TokenInfo } from '@zombie/api';
import { BadInput, messageOf } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, note, print, printJson } from '@zombie/terminal';
import { Option, type Command } from 'commander';
import { action } from '../action';
import { ask } from '../client/ask';
import type { CommonOptions } from '../commands/common';
import { zombieParams } from '../zombies/common';
import { printList } from './common';

interface AddOptions extends CommonOptions {
  role: TokenInfo['role'];
  zombie?: string;
}

async function add(settings: Settings, name: string, { role, zombie, json }: AddOptions): Promise<number> {
  if (role === 'trigger' && !zombie) throw new BadInput('Add --zombie NAME: a trigger token wakes one zombie.');
  const body = { name, role, zombie, request_id: randomUUID() };
  const issued = await ask(settings, async (api) => {
    // A token may be made before its zombie is installed, but a mistyped name must not wait for the first real alert.
    if (zombie)
      await api.call('getZombie', { params: zombieParams(zombie) }).catch((error: unknown) => note(messageOf(error)));
    return api.call('issueToken', { body });
  });
  if (json) printJson(issued, 2);
  else {
    note(`Added "${issued.name}" (${issued.id}). Keep the token now, since it is not shown again.`);
    print([{ text: issued.token }]);
  }
  return EXIT.success;
}

async function list(settings: Settings, options: CommonOptions): Promise<number> {
  printList(await ask(settings, (api) => api.all('listTokens', { query: { limit: 1000 } })), options, {
    heads: ['ID', 'NAME', 'ROLE', 'ZOMBIE', 'CREATED'],
    rows: ({ id, name, role, zombie, created_at }) => [[id, name, role, zombie ?? '', created_at]],
    none: 'No tokens.',
  });
  return EXIT.success;
}

async function revoke(settings: Settings, idOrName: string, { json }: CommonOptions): Promise<number> {
  // This is too short for a token itself, which must not end up in a URL or a message.
  if (!/^\w[\w.@-]{0,63}$/.test(idOrName))
    throw new BadInput('Give the id or the name of the token. "zombiectl token list" shows them.');
  const revoked = await ask(settings, (api) => api.call('revokeToken', { params: { token: idOrName } }));
  if (json) printJson(revoked, 2);
  else print([{ text: `Revoked "${revoked.name}" (${revoked.id}).` }]);
  return EXIT.success;
}

export default function addCommands(program: Command): void {
  const token = program.command('token').description('manage tokens for the API');
  action<AddOptions>(
    token
      .command('add <name>')
      .description('issue a token, which is shown only once')
      .addOption(
        new Option('--role <role>', 'what it may do')
          .choices(['admin', 'approver', 'read', 'trigger'])
          .makeOptionMandatory(),
      )
      .option('--zombie <name>', 'the one zombie that a trigger token may wake'),
    (settings, options, name) => add(settings, name, options),
  );
  action(token.command('list').description('list tokens'), (settings, options) => list(settings, options));
  action(token.command('revoke <id|name>').description('make a token stop working'), (settings, options, idOrName) =>
    revoke(settings, idOrName, options),
  );
}
