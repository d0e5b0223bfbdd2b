import type { Command } from 'commander';
import { action } from '../action';
import type { ThreadsOptions } from './threads';

export default function addCommands(program: Command): void {
  action<ThreadsOptions>(
    program
      .command('threads [zombie] [thread]')
      .description('list threads, most recently active first, or print one by its name or id')
      .option('--limit <n>', 'how many threads, or entries of one (default: 50, or all with --json)')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    async (settings, options, zombie, thread) => (await import('./threads')).threads(settings, options, zombie, thread),
  );
}
