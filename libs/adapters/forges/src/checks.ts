import { z } from 'zod';
import { unless, type ForgeApi } from './client';
import type { FailedCheck, Forge } from './forge';
import { jobLog } from './job-log';
import { Text } from './shapes';

const Status = z.object({
  id: z.number(),
  context: z.string(),
  /** GitHub's name for it, and Gitea's. */
  state: z.string().optional(),
  status: z.string().optional(),
  description: Text,
  target_url: Text,
});
const Statuses = z.object({ statuses: z.array(Status).nullable() }).transform(({ statuses }) => statuses ?? []);

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: Text,
  html_url: Text,
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: Text, summary: Text, text: Text }),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

interface Check extends FailedCheck {
  state: 'failed' | 'pending' | 'other';
}

/** Gitea's Actions report a cancelled job as a failure, in these words. */
const CANCELLED = 'Has been cancelled';

function fromStatus(api: ForgeApi, status: z.infer<typeof Status>): Check {
  const { id, context, description, target_url } = status;
  const state = status.state ?? status.status;
  const hasFailed = (state === 'failure' || state === 'error') && description !== CANCELLED;
  return {
    id: `status-${id}`,
    name: context,
    url: URL.parse(target_url, target_url ? api.access.apiUrl : undefined)?.href,
    state: hasFailed ? 'failed' : state === 'pending' ? 'pending' : 'other',
    log: () => Promise.resolve(description),
  };
}

function fromCheckRun(api: ForgeApi, run: z.infer<typeof CheckRun>): Check {
  const { id, name, status, conclusion, html_url, app, output } = run;
  const said = [output.title, output.summary, output.text].filter(Boolean).join('\n\n');
  return {
    id: `check-${id}`,
    name,
    url: html_url || undefined,
    state: status !== 'completed' ? 'pending' : ['failure', 'timed_out'].includes(conclusion) ? 'failed' : 'other',
    // A job of Actions has the id of its check.
    log: async () => (app?.slug === 'github-actions' && (await jobLog(api, id))) || said,
  };
}

export async function checksOf(api: ForgeApi, commit: string): ReturnType<Forge['checks']> {
  // A token may be allowed one kind and not the other.
  const read = async <Item>(path: string, schema: z.ZodType<Item[]>): Promise<Item[]> =>
    (await api.all((page) => api.watch(path, schema, { commit, ...page })).catch(unless(403))) ?? [];
  const [statuses, runs] = await Promise.all([
    read('/commits/{commit}/status', Statuses),
    api.kind === 'github' ? read('/commits/{commit}/check-runs', CheckRuns) : [],
  ]);
  const checks = [...statuses.map((each) => fromStatus(api, each)), ...runs.map((each) => fromCheckRun(api, each))];
  return {
    failed: checks.filter(({ state }) => state === 'failed'),
    isPending: checks.some(({ state }) => state === 'pending'),
  };
}
