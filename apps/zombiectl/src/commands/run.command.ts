import type { Command } from 'commander';
import { action, collect } from '../action';
import type { AcceptOptions } from './accept';
import type { ResumeOptions } from './resume';
import type { RunOptions } from './run-input';
import type { ListOptions } from './runs';

const runs = (): Promise<typeof import('./runs')> => import('./runs');

export default function addCommands(program: Command): void {
  const run: Command = action<RunOptions>(
    program
      .command('run')
      .argument('[task]', "what to do: a sentence in quotes, or a GitHub issue's URL")
      .summary('turn a task into a branch that passed the gates')
      .description(
        'Runs a task, shows it live, prints its record and exits by its status. Ctrl-C or SIGTERM cancels the run.',
      )
      .option('--spec <file>', 'the task, from a file; - reads standard input')
      .option('--attach <file>', 'a picture for the agent to see with the task: PNG, JPEG, GIF or WebP', collect)
      .option('--check', 'only run set-up and the gates on the base, with no model and no key')
      .option(
        '--repo <dir|url>',
        "the repo; its working tree, index and branches are never touched, and a URL is fetched and pushed to with the git token or the server's git settings (default: the current one)",
      )
      .option(
        '--package <dir>',
        'the package whose settings and gates to use, by its path from the top of the repo; . is the whole repo (default: the folder of --repo)',
      )
      .option('--base <ref>', 'the commit to start from; uncommitted changes are not part of a run (default: HEAD)')
      .option('--after <run>', "start from that run's branch, once it has ended; a pull request is stacked on it")
      .option('--profile <dir>', 'a bundle to run as (default: the built-in coder)')
      .option('--setup <command>', 'how to install dependencies; "" for not at all')
      .option('--gate <name=command>', "replace a gate's command or add a gate; name= drops it", collect)
      .option('--env <name=value>', 'a variable for the sandbox; it is logged, so no secrets', collect)
      .option(
        '--allow-host <host>',
        'let commands and gates reach this host; "registries" lets commands download packages',
        collect,
      )
      .option('--max-repair-loops <n>', 'repairs for each gate (default: 3)')
      .option(
        '--budget <dollars>',
        "the most that this run may spend; the daily and monthly caps still hold (default: the profile's)",
      )
      .option(
        '--timeout <duration>',
        "the longest that this run may take, such as 30m, without its time in the queue or waiting for an approval or a provider (default: the profile's, or none)",
      )
      .option('--model <id>', "the model; it wins over the profile's and ZOMBIE_MODEL")
      .option('--agent <name>', 'who does the work: builtin, claude-code, codex, or one that the profile describes')
      .option('--effort <level>', 'how hard the model works: none, low, medium, high, xhigh or max')
      .option('--no-review', 'deliver the change with no review by a second conversation')
      .option('--no-sign', 'leave the commit unsigned, whatever your git settings or the profile say')
      .option('--pull-request', 'push the branch and open a GitHub pull request')
      .option(
        '--detach',
        'print the record and leave; needs "zombiectl up", which creates the branch; with a remote server, "run wait" does',
      )
      .allowExcessArguments(),
    async (settings, options) => (await import('./run')).run(settings, options, run),
  );
  action(
    run
      .command('status <run>')
      .summary("show a run's record")
      .description("Prints a run's record, and exits with 0 whatever the status."),
    async (settings, options, id) => (await runs()).status(settings, id, options),
  );
  action<{ repo?: string }>(
    run
      .command('wait <run>')
      .summary('follow a run to its end and create its branch, in --repo if that is given')
      .description(
        'Follows a run to its end and creates its branch, in another clone with "--repo <dir>". Ctrl-C only stops following.',
      ),
    async (settings, options, id) => (await runs()).wait(settings, id, options),
  );
  const resume: Command = action<ResumeOptions>(
    run
      .command('resume [runs...]')
      .description('go on with runs that have ended, or add commits to their branches')
      .option('--zombie <name>', "in place of ids: this zombie's failed runs")
      .option('--failure-label <label>', 'in place of ids: the runs that failed with this label')
      .option('--since <time>', 'in place of ids: the runs that failed since then, such as 2h or 2027-01-15')
      .option('--message <text>', 'what to tell the agent')
      .option('--update', 'merge the base as it is now, have the agent resolve any conflicts, and gate the result')
      .option('--base <ref>', 'with --update: the branch to merge (default: the one that the run began from)')
      .option('--budget <dollars>', "dollars to add to the run's cap")
      .option('--allow-host <host>', 'one more host for commands and gates', collect)
      .option('--repo <dir>', "the clone that has the run's branch (default: the one that it began in)")
      .option('--detach', 'print the record and leave; needs "zombiectl up"'),
    async (settings, options) => (await import('./resume')).resume(settings, resume.args, options),
  );
  action<AcceptOptions>(
    run
      .command('accept <run>')
      .summary('accept what a run was flagged for')
      .description(
        'Records that you accept the findings of a run that NEEDS_REVIEW, and delivers what was held. It calls no model and runs no gate.',
      )
      .option('--message <text>', 'your reason, for the log and the pull request')
      .option('--tree <id>', 'refuse unless the work is still this tree, which "run status" names'),
    async (settings, options, id) => (await import('./accept')).accept(settings, id, options),
  );
  action(
    run
      .command('diff <run>')
      .summary("print a run's changes as a patch")
      .description('Prints a run\'s changes as a patch for "git apply", also for a run that failed.'),
    async (settings, options, id) => (await runs()).diff(settings, id, options),
  );
  action(
    run.command('cancel <run>').summary('stop a run').description('Stops a run, in mid-command if need be.'),
    async (settings, options, id) => (await runs()).cancel(settings, id, options),
  );

  // They inherit from `run`, which takes stray words in order to guess at them, and has options that are not theirs.
  for (const command of run.commands) command.allowExcessArguments(false).configureHelp({ showGlobalOptions: false });

  action<ListOptions>(
    program
      .command('runs')
      .description('look at all runs')
      .command('list')
      .description('list runs, newest first')
      .option('--zombie <name>', "only this profile's")
      .option('--status <status>', 'only those with this status')
      .option('--limit <n>', 'how many, up to 200 (default: 20)')
      .option('--cursor <cursor>', 'go on from an earlier page'),
    async (settings, options) => (await runs()).list(settings, options),
  );
}
