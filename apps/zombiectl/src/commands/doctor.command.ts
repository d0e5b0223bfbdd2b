import type { Command } from 'commander';
import { action, collect } from '../action';

export default function addCommands(program: Command): void {
  action(
    program
      .command('doctor [dir]')
      .summary('check that this machine can run agents')
      .description(
        "Checks the programs, the sandbox, Claude Code and Codex, the model's price and settings, the providers, the data folder with its store and keys, a running server's services, and what the forge and Slack tokens of each zombie may do. With a folder, it checks that bundle's tokens too.",
      )
      .option('--set <name=value>', "fill the bundle's {{name}}, as install does", collect)
      .option('--image <name>', 'with Docker, look for Claude Code and Codex in this image')
      .option('--acknowledge', 'go on after what a damaged store or a lost key has cost'),
    async (settings, options, dir) => (await import('./doctor')).doctor(settings, dir, options),
  );
}
