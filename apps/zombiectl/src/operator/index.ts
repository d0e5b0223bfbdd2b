import { Option, type Command } from 'commander';
import { collect, type Action } from '../action';
import type { DecideOptions, ListOptions } from './approvals';
import type { MemoryOptions } from './memory';
import type { AddOptions } from './tokens';

function addMemoryCommands(memory: Command, action: Action): void {
  const load = (): Promise<typeof import('./memory')> => import('./memory');
  const inCategory = (command: Command): Command =>
    command.addOption(
      new Option('--category <category>', 'only in this category').choices([
        'core',
        'daily',
        'conversation',
        'workspace',
      ]),
    );
  const filtered = (command: Command): Command =>
    inCategory(command)
      .option('--tag <tag>', 'only entries with this tag', collect)
      .option('--since <time>', 'only entries stored since then, such as 2h or 2027-01-15');

  action<MemoryOptions>(
    filtered(memory.command('list <zombie>').description('list entries, oldest first')),
    async (settings, options, zombie) => (await load()).list(settings, zombie, options),
  );
  action<MemoryOptions>(
    inCategory(memory.command('show <zombie> <key>').description('print an entry')),
    async (settings, options, zombie, key) => (await load()).show(settings, zombie, key, options),
  );
  action<MemoryOptions>(
    inCategory(memory.command('forget <zombie> <key>').description('delete an entry')),
    async (settings, options, zombie, key) => (await load()).forget(settings, zombie, key, options),
  );
  action<MemoryOptions>(
    filtered(memory.command('export <zombie>').description('print the entries as Markdown')),
    async (settings, options, zombie) => (await load()).exportAll(settings, zombie, options),
  );
}

function addTokenCommands(token: Command, action: Action): void {
  const load = (): Promise<typeof import('./tokens')> => import('./tokens');
  action<AddOptions>(
    token
      .command('add <name>')
      .description('issue a token, which is shown only once')
      .addOption(
        new Option('--role <role>', 'what it may do').choices(['admin', 'read', 'trigger']).makeOptionMandatory(),
      )
      .option('--zombie <name>', 'the one zombie that a trigger token may wake'),
    async (settings, options, name) => (await load()).add(settings, name, options),
  );
  action(token.command('list').description('list tokens'), async (settings, options) =>
    (await load()).list(settings, options),
  );
  action(
    token.command('revoke <id|name>').description('make a token stop working'),
    async (settings, options, idOrName) => (await load()).revoke(settings, idOrName, options),
  );
}

function addSetAsideCommands(setAside: Command, action: Action): void {
  const load = (): Promise<typeof import('./set-aside')> => import('./set-aside');
  action(setAside.command('list').description('list them, oldest first'), async (settings, options) =>
    (await load()).list(settings, options),
  );
  const verbs = [
    ['show', 'print one, with its error and its body'],
    ['retry', 'send one again'],
    ['drop', 'give one up, and cancel the run that waits for it'],
  ] as const;
  for (const [verb, description] of verbs) {
    action(setAside.command(`${verb} <id>`).description(description), async (settings, options, id) =>
      (await load())[verb](settings, id, options),
    );
  }
}

function addApprovalCommands(approvals: Command, action: Action): void {
  const load = (): Promise<typeof import('./approvals')> => import('./approvals');
  const statuses = ['pending', 'approved', 'denied', 'expired', 'withdrawn', 'all'];
  action<ListOptions>(
    approvals
      .command('list')
      .description('show the calls that wait, newest first')
      .addOption(new Option('--status <status>', 'which approvals').choices(statuses).default('pending'))
      .option('--zombie <name>', "only this zombie's")
      .option('--run <run>', "only this run's")
      .option('--limit <count>', 'how many, up to 200', '50')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    async (settings, options) => (await load()).list(settings, options),
  );
  action(approvals.command('show <id>').description('print one, with the exact call'), async (settings, options, id) =>
    (await load()).show(settings, id, options),
  );
  const verbs = [
    ['approve', 'let the call run, once', 'a note for the log'],
    ['deny', 'refuse the call', 'what the agent is told'],
  ] as const;
  for (const [verb, description, reason] of verbs) {
    action<DecideOptions>(
      approvals.command(`${verb} <id>`).description(description).option('--reason <text>', reason),
      async (settings, options, id) => (await load()).decide(settings, verb, id, options),
    );
  }
}

export function addOperatorCommands(program: Command, action: Action): void {
  addApprovalCommands(program.command('approvals').description('decide the calls that wait for a person'), action);
  addMemoryCommands(program.command('memory').description('look at what a zombie remembers'), action);
  action(
    program.command('budget [zombie]').description('show caps, spend and what is left'),
    async (settings, options, zombie) => (await import('./budget')).budget(settings, zombie, options),
  );
  addTokenCommands(program.command('token').description('manage tokens for the API'), action);
  addSetAsideCommands(program.command('set-aside').description('see messages that no worker could handle'), action);
}
