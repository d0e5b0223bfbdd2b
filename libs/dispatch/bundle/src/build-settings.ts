import { BadInput, EnvName, GateName, type RepoSettings } from '@zombie/contracts';
import { z } from 'zod';
import {
  accept,
  across,
  decimal,
  isMapping,
  list,
  mapping,
  matching,
  named,
  numeric,
  optional,
  scalar,
  section,
  straightQuotes,
  text,
  whole,
  yesOrNo,
} from './fields';
import { quoted } from './problems';
import { A_DURATION, A_SIZE, parseDuration, parseMemory } from './units';

// The settings that a profile and a repo's .zombie.yaml share.

const COMMAND = 'a shell command as one piece of text (join several with &&)';

function readCommand(typed: string): string {
  const line = straightQuotes(typed.trim());
  if (!line.includes('\u00A0')) return line;
  throw new BadInput(`${quoted(line)} holds a no-break space, as pasted text does. Retype it with plain spaces.`);
}

const command = scalar(COMMAND, (typed) => readCommand(typed) || undefined);
const repairs = whole(0, 100);

export const setup = scalar(`${COMMAND}, or "" for none`, (typed) => {
  if (/^(false|no|none|off)$/i.test(typed)) throw new BadInput(`${quoted(typed)} is no command. For none, write "".`);
  return readCommand(typed);
}).describe(
  'The command that installs dependencies, or `""` for none. By default it is inferred from the repo. Only the checkout and `$HOME` are kept from it.',
);

export const env = mapping(
  '"NAME: value" lines',
  named('a variable name', EnvName),
  scalar('text, or "" for an empty variable', straightQuotes),
).describe(
  'Variables in the sandbox. A value is text as typed, and `$NAME` is not expanded. The agent and the log see them, so they are no place for a secret.',
);

const Service = section({
  command: command.describe(
    'A shell command, run in `/repo`. It may stay in the foreground, or start a daemon and exit with 0.',
  ),
  ready: optional(command).describe(
    'A command that is run every 50 ms until it succeeds, for up to 60 s. Without it, the service gets 0.2 s.',
  ),
});
export const services = list('a list of services', Service).describe(
  "Servers that the tests need, such as a database. They start with each gate, and with the agent's first command.",
);

const Cores = z.number().min(0.01).max(1024);

export const sandbox = section({
  image: optional(matching('an image name, such as node:22', /^[a-z\d][\w.:/@-]{0,511}$/i)).meta({
    description:
      'The image, for the Docker sandbox. The local sandbox refuses it, or ignores it if you set `ZOMBIE_SANDBOX=local`.',
    default: 'node:22-bookworm',
  }),
  memory: optional(scalar('a size, such as 4g', parseMemory, A_SIZE)).meta({
    description:
      "For all of a command's processes, with their files in `/tmp` and `/dev/shm`. Past it, they are killed.",
    default: '4g',
  }),
  cpus: optional(
    scalar('a number of cores, such as 2 or 0.5', (typed) => accept(Cores, decimal(typed)), numeric('number', Cores)),
  ).meta({ description: 'Cores, for the Docker sandbox. The local sandbox treats it as it does `image`.', default: 4 }),
  pids: optional(whole(16, 1_000_000)).meta({
    description: 'Processes and threads. Past it, the command fails.',
    default: 4096,
  }),
}).describe('Where commands, set-up and gates run, and their limits.');

const gate = z
  .preprocess(
    (value) => (typeof value === 'string' ? { name: value } : value),
    section(
      {
        name: named('a gate name', GateName).describe(
          'What the gate is called. A name alone, such as `lint`, stands for the whole entry.',
        ),
        command: optional(command).describe(
          'What it runs, by default `make NAME`. A command of several lines runs under `set -e`.',
        ),
        max_repair_loops: optional(repairs).describe("Repairs for this gate, in place of the loop's."),
        timeout: optional(scalar('a duration, such as 10m', parseDuration, A_DURATION)).meta({
          description: 'The longest that one execution may take.',
          default: '10m',
        }),
      },
      { run: 'unknown key. Did you mean "command"?', cmd: 'unknown key. Did you mean "command"?' },
    ),
  )
  .meta({ shorthand: 'name' });

const distinctNames = across((gates, complain) => {
  const seen = new Set<string>();
  for (const [index, item] of Array.isArray(gates) ? (gates as unknown[]).entries() : []) {
    if (!isMapping(item) || typeof item.name !== 'string') continue;
    if (seen.has(item.name)) complain([index, 'name'], `there is already a gate ${quoted(item.name)}. Rename one.`);
    seen.add(item.name);
  }
});

const gateLoopKeys = {
  max_repair_loops: optional(repairs).meta({
    description:
      "How often each gate's failure goes back to the agent, in the whole run. `--max-repair-loops` wins over it.",
    default: 3,
  }),
  guard: optional(yesOrNo).meta({
    description:
      'Whether a change to the files that judge it, such as tests or the Makefile, is checked again with those files as they were.',
    default: true,
  }),
  hooks: optional(yesOrNo).describe(
    'Whether the hooks of `.pre-commit-config.yaml` run as the first gate. By default they do, unless `gates` is given.',
  ),
  judge_files: optional(list('a list of paths or globs, such as [checks/**]', text('a path or glob'))).describe(
    "Paths or globs of more such files, beyond the usual ones. The profile's and the repo's add up.",
  ),
  gates: optional(
    list('at least one gate, such as { name: test, command: make test }', gate, 1).check(distinctNames),
  ).meta({
    description: "The gates, in order. A profile's list replaces the repo's whole list.",
    default: ['lint', 'test', 'build'],
  }),
};

const GATE_LOOP = 'The checks that a change must pass before it is delivered.';

export const gateLoop = section(gateLoopKeys, {
  review:
    "a repo cannot turn the review off or choose its model. Set this in a profile's TRIGGER.md, or pass --no-review.",
}).describe(GATE_LOOP);

const review = z
  .preprocess(
    (value) => (typeof value === 'string' ? { enabled: value } : value),
    section({
      enabled: optional(yesOrNo).meta({
        description: 'Whether there is a review. `review: false` stands for this. `--no-review` wins over it.',
        default: true,
      }),
      model: optional(matching('a model id', /^[!-~]+$/)).describe("The reviewer's model, by default the run's."),
    }),
  )
  .meta({ shorthand: 'enabled' });

export const profileGateLoop = section({
  ...gateLoopKeys,
  review: optional(review).describe(
    'A fresh conversation judges the change against the spec. Only a profile can set this.',
  ),
}).describe(GATE_LOOP);

export interface BuildSettings {
  setup?: string;
  env?: Record<string, string>;
  services?: z.infer<typeof services>;
  sandbox?: z.infer<typeof sandbox>;
  gate_loop?: z.infer<typeof gateLoop>;
}

export function toRepoSettings(written: BuildSettings): RepoSettings {
  return {
    setup: written.setup,
    env: written.env ?? {},
    services: written.services,
    memory_bytes: written.sandbox?.memory,
    image: written.sandbox?.image,
    cpus: written.sandbox?.cpus,
    pids: written.sandbox?.pids,
    guard: written.gate_loop?.guard,
    hooks: written.gate_loop?.hooks,
    judge_files: written.gate_loop?.judge_files,
    max_repair_loops: written.gate_loop?.max_repair_loops,
    gates: written.gate_loop?.gates?.map(({ timeout, ...rest }) => ({ ...rest, timeout_ms: timeout })),
  };
}
