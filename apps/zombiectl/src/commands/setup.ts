import { lstat, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { readRepoFile, REPO_FILE } from '@zombie/bundle';
import { findRepo, gitIn, isRemote } from '@zombie/checkout';
import { BadInput, messageOf, type Payload, type Plan, type RunRecord } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { pathIn, shellWord, upFrom } from '@zombie/plan';
import { print, printJson } from '@zombie/terminal';
import type { Api } from '../client/api';
import type { CommonOptions } from './common';
import { exitCodeOf } from './follow';
import { startRun } from './run';
import { folderInRepo } from './run-package';
import { settingsFileFor } from './setup-file';
import { reportLines, stepsOf, type SetupReport, type Step, type Tried } from './setup-report';

export interface SetupOptions {
  repo?: string;
  allowHost?: string[];
}

/** A folder's `.zombie.yaml` as it is on disk. */
type Draft = { text: string | null; env: string[] };
type Trial = { plan?: Plan; tried: Map<string | null, Tried> };

const shownPath = (path: string): string => relative('.', path) || '.';

async function draftIn(folder: string): Promise<Draft> {
  const path = join(folder, REPO_FILE);
  const isPlain = (await lstat(path).catch(() => undefined))?.isFile();
  const bytes = isPlain ? await readFile(path) : undefined;
  const { env } = await readRepoFile({ files: await readdir(folder), read: () => Promise.resolve(bytes) }).catch(
    (error: unknown) => {
      throw new BadInput(
        messageOf(error).replace(/^(?=\.zombie\.)/gim, () => shownPath(path).slice(0, -REPO_FILE.length)),
      );
    },
  );
  return { text: bytes?.toString() ?? null, env: Object.keys(env) };
}

async function trialOf(api: Api, run: string): Promise<Trial> {
  const read = async (payload: Payload): Promise<string> =>
    'text' in payload ? payload.text : textOf(await api.open(payload));
  const trial: Trial = { tried: new Map() };
  for (const { type, data } of await api.events(run)) {
    if (type === 'repo_inspected') trial.plan = data.plan;
    if (type === 'setup_finished' && data.cached_at)
      trial.tried.set(null, { outcome: 'PASS', exit_code: 0, output: '' });
    const execution = type === 'gate_finished' ? data : type === 'setup_finished' ? data.execution : null;
    if (!execution) continue;
    const streams = execution.outcome === 'FAIL' ? [await read(execution.stdout), await read(execution.stderr)] : [];
    const output = streams
      .map((text) => text.trimEnd())
      .filter(Boolean)
      .join('\n');
    trial.tried.set(type === 'gate_finished' ? data.gate : null, { ...execution, output });
  }
  return trial;
}

/** The trial may have taken minutes, so the file is read again: an edit made meanwhile must stay. */
async function save(path: string, plan: Plan, drafts: Draft[]): Promise<SetupReport['file']> {
  const [{ text: before = null } = {}] = drafts;
  const result = settingsFileFor(
    plan,
    before,
    drafts.flatMap(({ env }) => env),
  );
  const shown = shownPath(path);
  if (result.change === 'kept') return { path: shown, ...result };
  if ((await readFile(path, 'utf8').catch(() => null)) !== before) return { path: shown, change: 'kept' };
  const { mode } = (await lstat(path).catch(() => undefined)) ?? {};
  const temporary = `${path}.${process.pid}`;
  await writeFile(temporary, result.text, { flag: 'wx', mode });
  await rename(temporary, path);
  return { path: shown, change: result.change };
}

async function nextStep(
  record: RunRecord,
  steps: Step[],
  top: string,
  files: string[],
  options: SetupOptions,
): Promise<string> {
  const flags = [
    ...(options.repo === undefined ? [] : ['--repo', options.repo]),
    ...(options.allowHost ?? []).flatMap((host) => ['--allow-host', host]),
  ]
    .map((word) => ` ${shellWord(word)}`)
    .join('');
  const run = `zombiectl run "YOUR TASK"${flags}`;
  if (record.status !== 'COMPLETED') {
    const isForAgent =
      steps.some(({ cause }) => cause) && steps.every(({ cause = 'failing_tests' }) => cause === 'failing_tests');
    return [
      `Apply the fix, and try again: zombiectl setup${flags}`,
      `  It reads ${REPO_FILE} as you save it. Commit any other change first.`,
      ...(isForAgent
        ? [`  Or commit the file, and hand the tests over: zombiectl run "Fix the failing tests"${flags}`]
        : []),
    ].join('\n');
  }
  const status = [
    '--literal-pathspecs',
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '-uall',
    '--ignored',
    '--',
    ...files,
  ];
  const entries = (await gitIn(top).bytes(status)).toString().split('\0').filter(Boolean);
  if (entries.length === 0) return `Give it a task: ${run}`;
  const isInside = !shownPath(top)
    .split('/')
    .some((part) => part !== '..' && part !== '.');
  const git = isInside ? 'git' : `git -C ${shellWord(shownPath(top))}`;
  const paths = entries
    .map((entry) => shellWord(isInside ? shownPath(join(top, entry.slice(3))) : entry.slice(3)))
    .join(' ');
  const force = entries.some((entry) => entry.startsWith('!!')) ? ' -f' : '';
  return [
    'Commit the file, since a run reads it from the last commit. Then give it a task:',
    `  ${git} add${force} ${paths} && ${git} commit -m "Name the set-up and gates" ${paths}`,
    `  ${run}`,
  ].join('\n');
}

export async function setup(settings: Settings, options: SetupOptions & CommonOptions): Promise<number> {
  const { repo = '.' } = options;
  const top = isRemote(repo) ? undefined : await findRepo(repo);
  if (!top || (await gitIn(resolve(repo)).text(['rev-parse', '--is-inside-work-tree'])) !== 'true') {
    throw new BadInput(
      `"setup" writes a file, so it needs a clone's working tree. "zombiectl run --check" only tries the gates.`,
    );
  }
  const asked = await folderInRepo(repo);
  const drafts = new Map<string, Draft>();
  for (const folder of upFrom(asked ?? '')) drafts.set(folder, await draftIn(join(top, folder)));
  const settings_files = Object.fromEntries([...drafts].map(([folder, { text }]) => [pathIn(folder, REPO_FILE), text]));

  const body = { check: true, flags: { package: asked, settings_files }, allow_hosts: options.allowHost };
  let trial: Trial = { tried: new Map() };
  const { record } = await startRun(settings, { body, repo, base: undefined }, false, async (api, run) => {
    trial = await trialOf(api, run);
  });

  const { plan, tried } = trial;
  const folders = upFrom(plan?.package ?? '');
  const path = join(top, plan?.package ?? '', REPO_FILE);
  const isJudged = record.status !== 'CANCELLED';
  const file =
    plan && isJudged
      ? await save(
          path,
          plan,
          folders.flatMap((folder) => drafts.get(folder) ?? []),
        )
      : null;
  const steps = plan ? stepsOf(plan, tried, shownPath(path)) : [];
  const isExplained =
    ['gate_failed', 'setup_failed'].includes(record.failure_label ?? '') && steps.some(({ fix }) => fix);
  const report: SetupReport = {
    ready: record.status === 'COMPLETED',
    run: record.id,
    package: plan?.package ?? null,
    steps,
    refusal: isExplained ? null : record.failure_message,
    warnings: plan?.pins?.flatMap(({ mismatch }) => mismatch ?? []) ?? [],
    file,
    next: await nextStep(record, steps, top, Object.keys(settings_files), options),
  };
  if (options.json) printJson(report, 2);
  else print(reportLines(report));
  return exitCodeOf(record);
}
