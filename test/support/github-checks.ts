// The GitHub stand-in's statuses, check runs and jobs.
import { notFound, ok, page, type Call, type Reply, type Routes } from './github-call';
import type { Job } from './github-repo';

const latest = <T>(all: T[], nameOf: (each: T) => string) => [
  ...new Map(all.map((one) => [nameOf(one), one])).values(),
];

const withCommit = (answer: (call: Call, sha: string) => Reply) => (call: Call) => {
  const sha = call.repo.commitAt(call.params.ref ?? call.params.sha!);
  return sha ? answer(call, sha) : notFound;
};

const withJob = (answer: (call: Call, job: Job) => Reply) => (call: Call) => {
  const job = call.repo.jobs.find(({ id }) => id === Number(call.params.job_id ?? call.params.check_run_id));
  return job ? answer(call, job) : notFound;
};

const statusesOf = ({ repo }: Call, sha: string) => repo.statuses.filter((status) => status.sha === sha);

function combinedStatus(call: Call, sha: string) {
  const all = latest(statusesOf(call, sha), ({ context }) => context);
  const has = (...states: string[]) => all.some(({ state }) => states.includes(state));
  // A commit with no status at all is pending.
  const state = has('error', 'failure') ? 'failure' : has('pending') || all.length === 0 ? 'pending' : 'success';
  return page(call, all, (statuses) => ({
    state,
    sha,
    statuses,
    total_count: all.length,
    repository: call.repo.view(),
  }));
}

function addStatus({ repo, user, body, mayWrite }: Call, sha: string) {
  if (!mayWrite) return notFound;
  const status = { ...repo.written('SC', user), creator: user, sha, context: 'default', ...body };
  repo.statuses.push(status);
  repo.announce('status', user, () => status);
  return ok(status, 201);
}

function attempts({ repo, url }: Call, fits: (job: Job) => boolean) {
  const jobs = repo.jobs.filter(fits);
  const shown = url.searchParams.get('filter') === 'all' ? jobs : latest(jobs, ({ name }) => name);
  return shown.map((job) => repo.jobView(job));
}

const allows = ({ url }: Call, filter: string, value: string) => (url.searchParams.get(filter) ?? value) === value;
const counted = (call: Call, key: string, all: object[]) =>
  page(call, all, (shown) => ({ total_count: all.length, [key]: shown }));

function checkRuns(call: Call, sha: string) {
  const all = attempts(call, ({ head_sha }) => head_sha === sha);
  const wanted = all.filter(({ name, status }) => allows(call, 'check_name', name) && allows(call, 'status', status));
  return counted(call, 'check_runs', wanted.reverse());
}

function workflowRuns(call: Call) {
  const jobs = call.repo.jobs.filter(({ head_sha }) => allows(call, 'head_sha', head_sha));
  const runs = latest(jobs, ({ head_sha }) => head_sha).map(({ run_id: id, head_sha }) => {
    const ends = attempts(call, ({ run_id }) => run_id === id).map(({ conclusion }) => conclusion);
    const conclusion = ends.includes(null) ? null : (ends.find((end) => end !== 'success') ?? 'success');
    return { id, head_sha, conclusion, status: conclusion ? 'completed' : 'in_progress' };
  });
  return counted(call, 'workflow_runs', runs.reverse());
}

function jobsOfRun(call: Call) {
  const jobs = attempts(call, ({ run_id }) => run_id === Number(call.params.run_id));
  return jobs.length > 0 ? counted(call, 'jobs', jobs) : notFound;
}

/** As a runner stores it: a byte order mark, and the time in front of each line. */
function logOf({ hub }: Call, { log, at, conclusion }: Job) {
  if (!conclusion) return notFound;
  const lines = log.split('\n').map((line) => `${at.replace('Z', '.0000000Z')} ${line}\n`);
  return { status: 302, headers: { location: hub.logUrl(`\uFEFF${lines.join('')}`) } };
}

const jobView = withJob(({ repo }, job) => ok(repo.jobView(job)));

export const checkRoutes: Routes = {
  'POST ~/statuses/{sha}': [['statuses'], withCommit(addStatus)],
  'GET ~/commits/{ref}/status': [['statuses'], withCommit(combinedStatus)],
  'GET ~/commits/{ref}/statuses': [
    ['statuses'],
    withCommit((call, sha) => page(call, statusesOf(call, sha).reverse())),
  ],
  'GET ~/commits/{ref}/check-runs': [['checks'], withCommit(checkRuns)],
  'GET ~/check-runs/{check_run_id}': [['checks'], jobView],
  'GET ~/check-runs/{check_run_id}/annotations': [['checks'], withJob(() => ok([]))],
  'GET ~/actions/jobs/{job_id}': [['actions'], jobView],
  'GET ~/actions/jobs/{job_id}/logs': [['actions'], withJob(logOf)],
  'GET ~/actions/runs': [['actions'], workflowRuns],
  'GET ~/actions/runs/{run_id}/jobs': [['actions'], jobsOfRun],
};
