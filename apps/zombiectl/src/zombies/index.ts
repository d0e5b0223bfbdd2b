import type { Command } from 'commander';
import { collect, type Action } from '../action';
import type { EventsOptions } from './events';
import type { InstallOptions } from './install';
import type { SteerOptions } from './steer';

const CHANGES = {
  stop: 'let running runs finish and start no more; triggers wait',
  resume: 'let a stopped zombie start runs again',
  kill: "cancel a zombie's runs and refuse its triggers, until it is installed again",
  delete: 'kill a zombie and remove it, with its private memory',
};
export type Change = keyof typeof CHANGES;

export function addZombieCommands(program: Command, action: Action): void {
  action<InstallOptions>(
    program
      .command('install')
      .description('install a bundle as a zombie, or as its next version')
      .requiredOption('--from <dir>', 'the folder with SKILL.md and TRIGGER.md')
      .option('--set <name=value>', "fill the bundle's {{name}}; it reaches the model, so no secrets", collect),
    async (settings, options) => (await import('./install')).install(settings, options),
  );
  action(program.command('list').description('list the installed zombies'), async (settings, options) =>
    (await import('./status')).list(settings, options),
  );
  action(
    program.command('status [zombie]').description('show how a zombie is doing, or all of them'),
    async (settings, options, name) => (await import('./status')).status(settings, name, options),
  );
  action<SteerOptions>(
    program
      .command('steer <zombie> <message>')
      .description('wake a zombie with a message, and follow its run')
      .showHelpAfterError('Put the message in quotes, or add --help for usage.')
      .option('--run <run>', 'send the message into this run, and start none')
      .option('--detach', 'print the record and leave; needs "zombiectl up"'),
    async (settings, options, name, message) => (await import('./steer')).steer(settings, name, message, options),
  );
  action<{ follow?: boolean }>(
    program
      .command('logs <zombie>')
      .description("print the events of a zombie's recent runs")
      .option('-f, --follow', 'go on with each run as it starts'),
    async (settings, options, name) => (await import('./logs')).logs(settings, name, options),
  );
  action<EventsOptions>(
    program
      .command('events <zombie>')
      .description("list what became of a zombie's triggers, newest first")
      .option('--actor <glob>', 'only from these actors, such as "steer:*"')
      .option('--since <duration|time>', 'only this recent, such as 2h or 2030-01-31T09:00:00Z')
      .option('--limit <n>', 'how many (default: 50, or all with --json)')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    async (settings, options, name) => (await import('./events')).events(settings, name, options),
  );
  action(
    program
      .command('mcp')
      .description("look at a zombie's MCP servers")
      .command('tools <zombie>')
      .description('ask them for their tools, and check those that the zombie lists'),
    async (settings, options, name) => (await import('./outside')).mcpTools(settings, name, options),
  );
  action(
    program
      .command('notify')
      .description("try a zombie's notifications")
      .command('test <zombie>')
      .description('send a test message to each of its webhooks'),
    async (settings, options, name) => (await import('./outside')).notifyTest(settings, name, options),
  );
  for (const [change, description] of Object.entries(CHANGES)) {
    action(program.command(`${change} <zombie>`).description(description), async (settings, options, name) =>
      (await import('./change')).change(settings, change as Change, name, options),
    );
  }
}
