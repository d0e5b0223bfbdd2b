import { SpendGroup } from '@zombie/contracts';
import { Option, type Command } from 'commander';
import { action } from '../action';
import type { SpendOptions } from './spend';

export default function addCommands(program: Command): void {
  action<SpendOptions>(
    program
      .command('spend [zombie]')
      .description('report what was spent, and what came of it')
      .option('--since <when>', 'a duration such as 30d, or a date such as 2027-01-01; the default is 7 days')
      .option('--until <when>', 'the same, for the end of the period, which is left out')
      .addOption(new Option('--by <group>', 'what to add it up by').choices(SpendGroup.options).default('zombie'))
      .option('--csv', 'print the rows as CSV, with exact amounts'),
    async (settings, options, zombie) => (await import('./spend')).spend(settings, zombie, options),
  );
}
