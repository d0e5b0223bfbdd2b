import { Option, type Command } from 'commander';
import { action, collect } from '../action';
import type { InitOptions } from './init';
import { TEMPLATE_NAMES } from './names';

export default function addCommands(program: Command): void {
  action<InitOptions>(
    program
      .command('init <dir>')
      .summary('start a bundle, named after its folder')
      .description(
        "Starts a bundle, named after its folder. The template teammate asks for its repos, its label and the forge's token, which it stores in the vault. With no terminal, it reads the token from standard input.",
      )
      .addOption(new Option('--template <name>', 'what to start from').choices(TEMPLATE_NAMES).default('minimal'))
      .option(
        '--repo <repo>',
        "a teammate's repo, as a URL or owner/name; repeat for more; by default this clone's origin",
        collect,
      )
      .option('--forge <name>', 'github, gitea or forgejo, where the URL does not say')
      .option('--label <name>', 'the label that hands a teammate an issue; by default its name'),
    async (settings, options, dir) => (await import('./init')).init(settings, dir, options),
  );
}
