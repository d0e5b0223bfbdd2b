import type { Command } from 'commander';
import { action } from '../action';
import type { SteerOptions } from './steer';

export default function addCommands(program: Command): void {
  action<SteerOptions>(
    program
      .command('steer <zombie> <message>')
      .description('wake a zombie with a message, and follow its run')
      .showHelpAfterError('Put the message in quotes, or add --help for usage.')
      .option('--run <run>', 'send the message into this run, and start none')
      .option('--thread <name|id>', 'say it in this conversation, which goes on from the last answer')
      .option('--detach', 'print the record and leave; needs "zombiectl up"'),
    async (settings, options, name, message) => (await import('./steer')).steer(settings, name, message, options),
  );
}
