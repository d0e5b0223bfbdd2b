import type { Command } from 'commander';
import { action, collect } from '../action';
import type { SetupOptions } from './setup';

export default function addCommands(program: Command): void {
  action<SetupOptions>(
    program
      .command('setup')
      .summary("find and try a repo's set-up and gates, and write .zombie.yaml")
      .description(
        'Tries set-up and every gate on the last commit, explains what fails, and writes the commands to .zombie.yaml. It uses that file as it is on disk, keeps all that you wrote there, and calls no model.',
      )
      .option('--repo <dir>', "the repo, or a package's folder in it (default: the current folder)")
      .option('--allow-host <host>', 'let set-up and the gates reach this host', collect),
    async (settings, options) => (await import('./setup')).setup(settings, options),
  );
}
