// The GitHub stand-in's statuses, check runs and jobs.
import { notFound, ok, page, refusal, type Call, type Reply, type Routes } from './github-call';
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

function checkRuns(call: Call, sha: string) {
  const query = call.url.searchParams;
  const jobs = call.repo.jobs.filter(({ head_sha }) => head_sha === sha);
  const all = (query.get('filter') === 'all' ? jobs : latest(jobs, ({ name }) => name))
    .map((job) => call.repo.jobView(job))
    .filter(
      ({ name, status }) => (query.get('check_name') ?? name) === name && (query.get('status') ?? status) === status,
    );
  return page(call, all.reverse(), (check_runs) => ({ total_count: all.length, check_runs }));
}

/** As a runner stores it: a byte order mark, and the time in front of each line. */
function logOf({ hub }: Call, { log, at, conclusion }: Job) {
  if (!conclusion) return refusal(404, 'Not Found');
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
  'GET ~/actions/runs': [
    ['actions'],
    (call) => {
      const wanted = call.url.searchParams.get('head_sha');
      const jobs = call.repo.jobs.filter(({ head_sha }) => !wanted || head_sha === wanted);
      const runs = latest(jobs, ({ head_sha }) => head_sha).map((job) => call.repo.jobView(job));
      return page(call, runs.reverse(), (workflow_runs) => ({ total_count: runs.length, workflow_runs }));
    },
  ],
};
