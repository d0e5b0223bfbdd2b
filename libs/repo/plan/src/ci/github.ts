import { isMapping } from '@zombie/bundle';
import { parse } from 'yaml';
import { folderAfter, UNKNOWN } from '../infer/shell';
import { dig, entriesOf, skimData, strings, type RepoFiles } from '../repo-files';
import { filled, holds, OF_A_PULL_REQUEST, type Contexts } from './expressions';
import { isPortable, type Job, type Step } from './job';
import { entriesOfMatrix } from './matrix';

const WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const MAX_WORKFLOWS = 60;
const MAX_JOBS = 100;
const MAX_STEPS = 200;
const MAX_DEPTH = 3;
/** Actions that only prepare CI's machine, or keep its results. */
const ROUTINE = /checkout|setup|cache|toolchain|artifact|harden-runner|install-poetry|wrapper-validation/i;
const LOCAL = /^[.$]\/(.*?)\/?$/;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);
const yamlOf = (repo: RepoFiles, path: string): Promise<unknown> =>
  skimData(repo, path, (text) => parse(text, { logLevel: 'error', uniqueKeys: false }));

/** What steps are read under: a set of contexts for each Linux entry of the matrix, the chosen one first. */
interface Scope {
  repo: RepoFiles;
  all: Contexts[];
  folder: string;
  depth: number;
}

function withValues(scope: Scope, context: string, values: unknown): Scope {
  const own = Object.fromEntries(
    entriesOf(values).map(([name, value]) => [name, typeof value === 'boolean' ? value : filled(value, ...scope.all)]),
  );
  return { ...scope, all: scope.all.map((each) => ({ ...each, [context]: { ...each[context], ...own } })) };
}

const withInputs = (scope: Scope, declared: unknown, given: unknown): Scope => {
  const defaults = entriesOf(declared).map(([name, input]) => [name, dig(input, 'default')] as const);
  const inputs = { ...Object.fromEntries(defaults), ...(isMapping(given) && given) };
  return { ...withValues(scope, 'inputs', inputs), depth: scope.depth + 1 };
};

async function stepsOf(steps: unknown, outer: Scope): Promise<Step[]> {
  const found: Step[] = [];
  const inTurn = listOf(steps).flatMap((step) => listOf(dig(step, 'parallel') ?? step));
  for (const step of inTurn.slice(0, MAX_STEPS)) {
    const scope = withValues(outer, 'env', dig(step, 'env'));
    const [chosen = {}] = scope.all;
    const text = (...path: string[]): string => filled(dig(step, ...path), ...scope.all);
    if (found.length > MAX_STEPS || holds(dig(step, 'if'), chosen) === false) continue;
    const [action = ''] = text('uses').split('@');
    const local = LOCAL.exec(action)?.[1];
    const script =
      action === 'actions-rs/cargo' ? `cargo ${text('with', 'command')} ${text('with', 'args')}` : text('run');
    const what = text('name').replaceAll(UNKNOWN, '…') || action || (script.split('\n')[0] ?? '');
    if (local !== undefined && scope.depth < MAX_DEPTH) {
      const file = scope.repo.paths.find((path) => path === `${local}/action.yml` || path === `${local}/action.yaml`);
      const definition = file && (await yamlOf(scope.repo, file));
      const inner = withInputs({ ...scope, folder: '' }, dig(definition, 'inputs'), dig(step, 'with'));
      found.push(...(await stepsOf(dig(definition, 'runs', 'steps'), inner)));
    } else if (script === '') {
      if (action && !ROUTINE.test(action)) found.push({ what: action, why: 'an action' });
    } else if (/\bsecrets\.(?!GITHUB_TOKEN)/.test(JSON.stringify(step))) {
      found.push({ what, why: 'it needs a secret' });
    } else if (!/^(|(ba)?sh\b.*)$/.test(text('shell')) || holds(dig(step, 'continue-on-error') ?? false, chosen)) {
      found.push({ what, why: text('shell') ? 'not a shell script' : 'it may fail in CI' });
    } else {
      const variables = Object.entries(chosen.env ?? {}).map(([name, value]): [string, string] => [
        name,
        String(value),
      ]);
      const folder = text('working-directory') ? folderAfter('', text('working-directory')) : scope.folder;
      found.push({ script, folder, env: Object.fromEntries(variables.filter(isPortable)) });
    }
  }
  return found;
}

async function jobsOf(file: string, workflow: unknown, outer: Scope): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const [name, job] of entriesOf(dig(workflow, 'jobs')).slice(0, MAX_JOBS)) {
    const isLinux = (contexts: Contexts): boolean =>
      !/windows|macos/i.test(
        listOf(dig(job, 'runs-on'))
          .map((label) => filled(label, contexts))
          .join() + JSON.stringify(contexts.matrix),
      );
    const all = entriesOfMatrix(dig(job, 'strategy', 'matrix'))
      .map((matrix) => ({ ...outer.all[0], matrix }))
      .filter(isLinux)
      .slice(0, 32);
    const [chosen] = all;
    if (!chosen || jobs.length > MAX_JOBS || holds(dig(job, 'if'), chosen) === false) continue;
    const folder = filled(
      dig(job, 'defaults', 'run', 'working-directory') ?? dig(workflow, 'defaults', 'run', 'working-directory'),
      ...all,
    );
    const scope = [workflow, job].reduce<Scope>((each, level) => withValues(each, 'env', dig(level, 'env')), {
      ...outer,
      all,
      folder: folderAfter('', folder),
    });

    const called = filled(dig(job, 'uses'), chosen);
    const local = LOCAL.exec(called)?.[1];
    if (local && scope.depth < MAX_DEPTH) {
      const inner = await yamlOf(scope.repo, local);
      jobs.push(
        ...(await jobsOf(
          local,
          inner,
          withInputs(scope, dig(inner, 'on', 'workflow_call', 'inputs'), dig(job, 'with')),
        )),
      );
      continue;
    }
    const toolchains = listOf(dig(job, 'steps')).flatMap((step) => [
      dig(step, 'uses'),
      dig(step, 'with', 'toolchain'),
      /rustup .*/.exec(filled(dig(step, 'run'), chosen))?.[0],
    ]);
    const problems = {
      'a workflow of another repo': called !== '',
      'it needs a nightly toolchain': toolchains.some((value) => /nightly|miri/.test(filled(value, chosen))),
      'it may fail in CI': holds(dig(job, 'continue-on-error') ?? false, chosen),
      'it deploys': dig(job, 'environment') !== undefined,
    };
    jobs.push({
      file,
      name,
      after: strings(listOf(dig(job, 'needs'))),
      steps: await stepsOf(dig(job, 'steps'), scope),
      problem: Object.entries(problems).find(([, applies]) => applies)?.[0],
      isFurnished: (dig(job, 'services') ?? dig(job, 'container')) !== undefined,
    });
  }
  return jobs;
}

/** The jobs that run for a pull request or, in a repo with none, for a push to a branch. */
export async function githubJobs(repo: RepoFiles): Promise<Job[]> {
  const files = repo.paths
    .filter((path) => WORKFLOW.test(path))
    // Of two that do the same, ci.yml is likelier to be the usual one than ci-on-arm.yml.
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .slice(0, MAX_WORKFLOWS);
  const jobs: Job[] = [];
  const workflows = await Promise.all(files.map(async (file) => ({ file, workflow: await yamlOf(repo, file) })));
  for (const event of ['pull_request', 'push']) {
    for (const { file, workflow } of workflows) {
      const on = dig(workflow, 'on');
      const events = isMapping(on) ? Object.keys(on) : listOf(on);
      const isForTags = dig(on, 'push', 'tags') !== undefined && dig(on, 'push', 'branches') === undefined;
      // A push to any branch also checks a pull request's.
      const isForAll = events.includes('push') && !dig(on, 'push', 'branches') && !isForTags;
      if (!(events.includes(event) && !(event === 'push' && isForTags)) && !isForAll) continue;
      const github = { ...OF_A_PULL_REQUEST.github, ...(!events.includes('pull_request') && { event_name: 'push' }) };
      const all = [{ ...OF_A_PULL_REQUEST, github, env: {}, inputs: {} }];
      jobs.push(...(await jobsOf(file, workflow, { repo, all, folder: '', depth: 0 })));
    }
    if (jobs.some(({ file }) => /ci|test|build|main|check/i.test(file))) break;
  }
  for (const { file } of workflows.filter(({ workflow }) => !isMapping(dig(workflow, 'jobs')))) {
    jobs.push({ file, name: '', after: [], steps: [], problem: 'not a valid workflow', isFurnished: false });
  }
  return jobs.filter((job, at) => jobs.findIndex(({ file, name }) => file === job.file && name === job.name) === at);
}
