// What Gitea's API cannot do: a reply on a pull request's page, and the work of an Actions runner.
import pRetry from 'p-retry';
import { PASSWORD } from './gitea';
import { client } from './site-backend';

/** Answers an inline comment of `review`, as the pull request's page does. */
export async function replyInline(
  page: string,
  by: string,
  to: { review: number; path: string; line: number; body: string },
) {
  const cookies = new Map<string, string>();
  async function send(url: URL | string, form?: Record<string, string>) {
    const headers = { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') };
    const body = form && new URLSearchParams({ ...form, _csrf: cookies.get('_csrf') ?? '' });
    const response = await fetch(url, { method: form ? 'POST' : 'GET', headers, body, redirect: 'manual' });
    for (const [name, value] of response.headers.getSetCookie().map((each) => each.split(/[=;]/)))
      cookies.set(name!, value!);
    const text = await response.text();
    if (response.status >= 400) throw new Error(`${String(url)} gave ${response.status}: ${text}`);
  }
  await send(new URL('/user/login', page), { user_name: by, password: PASSWORD });
  await send(page);
  await send(`${page}/files/reviews/comments`, {
    ...{ origin: 'timeline', side: 'proposed', single_review: 'true' },
    ...{ reply: String(to.review), path: to.path, line: String(to.line), content: to.body },
  });
}

/** A runner for jobs with `runs-on: here`. It runs nothing, and reports what it is told to. */
export async function giteaRunner(origin: string, { token }: { token: string }) {
  const service = `${origin}/api/actions/runner.v1.RunnerService`;
  const { runner } = await client(service, '')('POST', '/Register', { name: 'tests', token, labels: ['here'] });
  async function call(name: string, body: object) {
    const headers = {
      'content-type': 'application/json',
      'x-runner-uuid': runner.uuid,
      'x-runner-token': runner.token,
    };
    const response = await fetch(`${service}/${name}`, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${name} gave ${response.status}: ${await response.text()}`);
    return response.json();
  }
  return {
    async finishNext(result: 'RESULT_FAILURE' | 'RESULT_CANCELLED', lines: string[]) {
      // There is no task until Gitea has worked through the push.
      const id = await pRetry(
        async () => (await call('FetchTask', {})).task?.id ?? Promise.reject(new Error('No job came.')),
        {
          ...{ retries: 600, factor: 1, minTimeout: 100 },
        },
      );
      const time = new Date().toISOString();
      await call('UpdateLog', { taskId: id, rows: lines.map((content) => ({ time, content })), noMore: true });
      await call('UpdateTask', { state: { id, result, stoppedAt: time } });
    },
  };
}
