import { createReadStream, statSync } from 'node:fs';
import { dollarsOf } from './common';
import { buffer } from 'node:stream/consumers';
import type { NewRunInput } from '@zombie/api';
import { parseBundle, parseDuration, parseSpec, readBundle, type Bundle } from '@zombie/bundle';
import { isRemote } from '@zombie/checkout';
import {
  BadInput,
  Effort,
  EnvName,
  GateName,
  limits,
  messageOf,
  type GitHubAccess,
  type RepoFlags,
  type Upstream,
} from '@zombie/contracts';
import { note } from '@zombie/terminal';
import type { z } from 'zod';
import { findAttachments, type PictureFile } from './attachments';
import { folderInRepo } from './run-package';
import { specOf } from './run-task';

export interface RunOptions {
  /** As typed: text, or an issue's URL. */
  task?: string;
  spec?: string;
  attach?: string[];
  check?: boolean;
  repo?: string;
  package?: string;
  base?: string;
  after?: string;
  profile?: string;
  setup?: string;
  gate?: string[];
  env?: string[];
  allowHost?: string[];
  pullRequest?: boolean;
  review?: boolean;
  sign?: boolean;
  maxRepairLoops?: string;
  budget?: string;
  timeout?: string;
  model?: string;
  agent?: string;
  effort?: string;
  detach?: boolean;
  json?: boolean;
}

export interface RunInput {
  body: Omit<NewRunInput, 'source'>;
  repo: string;
  base: string | undefined;
  pictures?: PictureFile[];
  /** Where a clone's branch is pushed, if that is known without asking the clone. */
  upstream?: Upstream;
}

async function* upTo(bytes: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let seen = 0;
  for await (const chunk of chunks) {
    yield chunk;
    if ((seen += chunk.length) > bytes) return;
  }
}

async function readSpec(path: string): Promise<string> {
  const name = path === '-' ? 'standard input' : path;
  const bytes = await buffer(upTo(limits.specBytes, path === '-' ? process.stdin : createReadStream(path))).catch(
    (error: NodeJS.ErrnoException) => {
      const cause = { ENOENT: 'there is no such file', EISDIR: 'this is a folder' }[error.code ?? ''] ?? error.message;
      throw new BadInput(
        `Cannot read the spec ${name}: ${cause}. Give --spec a text file that describes the task, or - for standard input.`,
      );
    },
  );
  return parseSpec(bytes, name);
}

function pair(flag: string, form: string, names: z.ZodString, text: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 0) throw new BadInput(`${flag} ${text}: write it as ${flag} ${form}.`);
  const problem = names.safeParse(text.slice(0, at)).error?.issues[0]?.message;
  if (problem) throw new BadInput(`${flag} ${JSON.stringify(text.slice(0, at))}: ${problem}.`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function repairsOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 100) return Number(text);
  throw new BadInput(`--max-repair-loops ${text}: give a whole number from 0 to 100.`);
}

function timeoutOf(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new BadInput(`--timeout: ${messageOf(error)}`);
  }
}

const given = <Value>(text: string | undefined, read: (text: string) => Value): Value | undefined =>
  text === undefined ? undefined : read(text);

const flagsOf = ({ setup, env = [], gate = [], maxRepairLoops }: RunOptions): RepoFlags => ({
  setup,
  env: Object.fromEntries(env.map((text) => pair('--env', 'NAME=VALUE', EnvName, text))),
  gates: gate
    .map((text) => pair('--gate', 'NAME=COMMAND', GateName, text))
    .map(([name, command]) => ({ name, command })),
  max_repair_loops: given(maxRepairLoops, repairsOf),
});

function baseOf(options: RunOptions, bundle: Bundle | undefined): string | undefined {
  const base = options.base ?? bundle?.repo?.base;
  if ((options.base ?? options.after) !== undefined || !base?.includes('${')) return base;
  throw new BadInput(
    `The profile takes its base from a trigger's event (${base}), and this run has none. Give --base.`,
  );
}

async function packageOf(options: RunOptions, bundle: Bundle | undefined): Promise<string | undefined> {
  if (options.package !== undefined) return options.package || '.';
  const repo = options.repo ?? bundle?.repo?.url ?? '.';
  if (
    bundle?.profile.repo.package !== undefined ||
    isRemote(repo) ||
    !statSync(repo, { throwIfNoEntry: false })?.isDirectory()
  )
    return undefined;
  return folderInRepo(repo, baseOf(options, bundle));
}

function effortOf(typed: string): Effort {
  const effort = Effort.safeParse(typed.toLowerCase()).data;
  if (!effort) throw new BadInput(`--effort ${JSON.stringify(typed)}: give one of ${Effort.options.join(', ')}.`);
  return effort;
}

/** Reads and checks all that the user gave `run`, before anything is started. */
export async function readRunInput(options: RunOptions, github: GitHubAccess): Promise<RunInput> {
  if (options.task !== undefined && options.spec !== undefined) {
    throw new BadInput('The task is given twice, as an argument and with --spec. Give one of them.');
  }
  if (options.check && options.task !== undefined) throw new BadInput('--check runs no agent, so leave out the task.');
  if (options.check && options.spec !== undefined) throw new BadInput('--check runs no agent, so leave out --spec.');
  if (options.check && options.attach?.length) throw new BadInput('--check runs no agent, so leave out --attach.');
  if (!options.check && (options.task ?? options.spec) === undefined) {
    throw new BadInput(
      `Give the task, as in: zombiectl run "Fix the rounding". An issue's URL or --spec FILE will do too, and --check tries the gates.`,
    );
  }
  const profile = await given(options.profile, readBundle);
  const bundle = profile && parseBundle(profile, options.profile);
  const body = {
    check: options.check,
    profile,
    flags: { ...flagsOf(options), package: await packageOf(options, bundle) },
    allow_hosts: options.allowHost,
    review: options.review === false ? (false as const) : undefined,
    pull_request: options.pullRequest,
    commit: options.sign === false ? { sign: false } : undefined,
    model: options.model || undefined,
    agent: options.agent?.trim().toLowerCase() || undefined,
    effort: given(options.effort || undefined, effortOf),
    budget_dollars: given(options.budget, dollarsOf),
    timeout_ms: given(options.timeout, timeoutOf),
    spec: await (given(options.task, (task) => specOf(task, github)) ?? given(options.spec, readSpec)),
  };
  const repo = options.repo ?? bundle?.repo?.url ?? '.';
  const { attach = [], spec: specFile } = options;
  const places = { specFile: specFile === '-' ? undefined : specFile, repo };
  const pictures = await findAttachments({ attach, spec: body.spec ?? '', ...places }, note);
  return { body, repo, base: baseOf(options, bundle), pictures };
}
