import type { Command } from 'commander';
import type { Action } from '../action';
import type { AddOptions } from './commands';

export function addCredentialCommands(program: Command, action: Action): void {
  const commands = (): Promise<typeof import('./commands')> => import('./commands');
  const credential = program.command('credential').description('keep secrets that agents use and never see');

  action<AddOptions>(
    credential
      .command('add <name>')
      .description('store a credential, or with --host alone bind one that has no host')
      .option('--data <@file>', 'its fields as a JSON object; @- reads standard input')
      .option('--host <host>', 'the one host that it may be sent to, such as api.github.com')
      .option('--force', 'replace a credential of this name'),
    async (settings, options, name) => (await commands()).add(settings, name, options),
  );
  action(credential.command('list').description('list names, hosts and field names'), async (settings, options) =>
    (await commands()).list(settings, options),
  );
  action(credential.command('delete <name>').description('delete a credential'), async (settings, options, name) =>
    (await commands()).remove(settings, name, options),
  );
  action(
    credential
      .command('reset')
      .description('empty a vault whose key is lost')
      .requiredOption('--force', 'give up every credential in it'),
    async (settings, options) => (await commands()).reset(settings, options),
  );
}
