import { z } from 'zod';
import { Job, jobsOf } from './actions';
import { unless, type ForgeApi } from './client';
import type { FailedCheck, Forge } from './forge';
import { jobLog, linkedJobLog } from './job-log';
import { Text } from './shapes';

type Checks = Awaited<ReturnType<Forge['checks']>>;

const Status = z.object({
  id: z.number(),
  context: z.string(),
  /** GitHub's name for it, and Gitea's. */
  state: z.string().optional(),
  status: z.string().optional(),
  description: Text,
  target_url: Text,
});
type Status = z.infer<typeof Status>;
const Statuses = z.object({ statuses: z.array(Status).nullable() }).transform(({ statuses }) => statuses ?? []);

const CheckRun = Job.extend({
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: Text, summary: Text, text: Text }),
}).transform(({ app, output, ...job }) => ({
  ...job,
  isJob: app?.slug === 'github-actions',
  said: [output.title, output.summary, output.text].filter(Boolean).join('\n\n'),
}));
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

/** Gitea's Actions report a cancelled job as a failure, in these words. */
const CANCELLED = 'Has been cancelled';

/** Undefined if the token may not read this kind of check. */
const read = <Item>(
  api: ForgeApi,
  path: string,
  schema: z.ZodType<Item[]>,
  commit: string,
): Promise<Item[] | undefined> => api.all((page) => api.watch(path, schema, { commit, ...page })).catch(unless(403));

function failedStatus(api: ForgeApi, commit: string, { id, context, description, target_url }: Status): FailedCheck {
  // Gitea's Actions give only a path.
  const url = target_url ? URL.parse(target_url, api.access.apiUrl) : null;
  const log = async (): Promise<string> =>
    (api.kind === 'gitea' && url && (await linkedJobLog(api, commit, url))) || description;
  return { id: `status-${id}`, name: context, url: url?.href, log };
}

async function statusesOf(api: ForgeApi, commit: string): Promise<Checks> {
  const statuses = (await read(api, '/commits/{commit}/status', Statuses, commit)) ?? [];
  const whose = (...states: string[]): Status[] =>
    statuses.filter((each) => states.includes(each.state ?? each.status ?? ''));
  const failed = whose('failure', 'error').filter(({ description }) => description !== CANCELLED);
  return { failed: failed.map((status) => failedStatus(api, commit, status)), isPending: whose('pending').length > 0 };
}

/** A job of Actions is a check with the same id. A fine-grained token may be able to read it only as a job. */
async function checkRunsOf(api: ForgeApi, commit: string): Promise<Checks> {
  const checkRuns = await read(api, '/commits/{commit}/check-runs', CheckRuns, commit);
  const { jobs = [], isRunning = false } = checkRuns ? {} : await jobsOf(api, commit);
  const runs = checkRuns ?? jobs.map((job) => ({ ...job, isJob: true, said: '' }));
  return {
    failed: runs
      .filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
      .map(({ id, name, html_url, isJob, said }) => ({
        id: `check-${id}`,
        name,
        url: html_url || undefined,
        log: async () => (isJob && (await jobLog(api, id))) || said,
      })),
    isPending: isRunning || runs.some(({ status }) => status !== 'completed'),
  };
}

export async function checksOf(api: ForgeApi, commit: string): Promise<Checks> {
  const sources = api.kind === 'github' ? [statusesOf, checkRunsOf] : [statusesOf];
  const all = await Promise.all(sources.map((source) => source(api, commit)));
  return { failed: all.flatMap(({ failed }) => failed), isPending: all.some(({ isPending }) => isPending) };
}
