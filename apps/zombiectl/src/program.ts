/// <reference types="vite/types/importMeta.d.ts" />
import { Command } from 'commander';
import { version } from '../../../package.json';
import { refuseRepeatedOptions } from './repeated-options';

/** Every `*.command.ts` is loaded at each start, so it imports anything heavy only when it runs. The build checks that. */
const files = import.meta.glob<{ default: (program: Command) => void }>('./**/*.command.ts', { eager: true });

/** The order of `--help`. A command that is not named here comes last. */
const ORDER =
  `demo setup run runs replay key init install list status steer logs events mcp notify stop resume kill delete
  credential approvals memory budget cap spend token set-aside backup restore reindex validate up serve console doctor`.split(
    /\s+/,
  );

const placeOf = (command: Command): number =>
  ORDER.includes(command.name()) ? ORDER.indexOf(command.name()) : ORDER.length;

export function createProgram(): Command {
  const program = new Command('zombiectl')
    .description('Runs unattended LLM agents: gated branches, hard budgets and a replayable log.')
    .version(version)
    .option('--json', 'print the result as JSON, and progress on stderr')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride();
  for (const { default: addCommands } of Object.values(files)) addCommands(program);
  (program.commands as Command[]).sort((a, b) => placeOf(a) - placeOf(b));
  refuseRepeatedOptions(program);
  return program;
}
