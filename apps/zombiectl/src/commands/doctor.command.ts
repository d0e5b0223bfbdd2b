import type { Command } from 'commander';
import { action } from '../action';

export default function addCommands(program: Command): void {
  action(
    program
      .command('doctor')
      .summary('check that this machine can run agents')
      .description(
        "Checks the programs, the sandbox, Claude Code and Codex, the model's price and settings, the providers, the data folder with its store and keys, and a running server's services.",
      )
      .option('--image <name>', 'with Docker, look for Claude Code and Codex in this image')
      .option('--acknowledge', 'go on after what a damaged store or a lost key has cost'),
    async (settings, options) => (await import('./doctor')).doctor(settings, options),
  );
}
