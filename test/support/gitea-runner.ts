// A runner for one repo's Gitea Actions, over Gitea's own protocol. It runs nothing, and reports what a test says.
import pRetry from 'p-retry';
import { client } from './site-backend';

type Task = { id: string; context: { sha: string; job: string } };

/** `token` is the repo's for registering. Gives the function that ends a commit's job. */
export async function registerRunner(origin: string, token: string) {
  const service = `${origin}/api/actions/runner.v1.RunnerService`;
  const { runner } = await client(service, {})('POST', '/Register', {
    name: 'tests',
    token,
    labels: ['ubuntu-latest'],
  });
  const send = client(service, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });
  /** A runner cannot choose its next task, so those for later wait here. */
  const taken: Task[] = [];

  async function take(commit: string, job: string) {
    for (;;) {
      const at = taken.findIndex(({ context }) => context.sha === commit && context.job === job);
      if (at >= 0) return taken.splice(at, 1)[0]!;
      const { task } = await send('POST', '/FetchTask', {});
      if (!task) throw new Error(`Gitea has no job "${job}" that waits for ${commit}.`);
      taken.push(task);
    }
  }

  return async (commit: string, job: string, conclusion: 'success' | 'failure', log: string) => {
    // Gitea makes the job a moment after the push.
    const { id } = await pRetry(() => take(commit, job), { retries: 300, factor: 1, minTimeout: 100 });
    const time = new Date().toISOString();
    const rows = log.split('\n').map((content) => ({ time, content }));
    await send('POST', '/UpdateLog', { taskId: id, rows, noMore: true });
    await send('POST', '/UpdateTask', { state: { id, result: `RESULT_${conclusion.toUpperCase()}`, stoppedAt: time } });
  };
}
