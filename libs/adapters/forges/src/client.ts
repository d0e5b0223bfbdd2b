import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, oneLine, type GitHubAccess } from '@zombie/contracts';
import { z } from 'zod';
import type { Repo } from './repo';
import { waitAfter, type GitHubFailure } from './waits';

const ANSWER_MS = 30_000;
const WRITE_GAP_MS = 1000;
const PAGE = 100;
const MAX_PAGES = 30;

const Refusal = z.object({
  response: z.object({ status: z.int(), headers: z.record(z.string(), z.string()) }),
});
const GraphAnswer = z.object({ errors: z.array(z.object({ message: z.string() })).default([]) });

export class GitHubError extends Error implements GitHubFailure {
  constructor(
    said: string,
    readonly status: number | undefined,
    readonly headers: GitHubFailure['headers'] = {},
  ) {
    super(`GitHub ${status ? `answered ${status}` : 'did not answer'}: ${oneLine(said, 500).replace(/\.$/, '')}.`);
  }
}

/** GitHub asks for a second between writes, so all the runs of a process take turns. */
let nextWriteAt = 0;

async function turnToWrite(signal: AbortSignal): Promise<void> {
  const now = performance.now();
  const turn = Math.max(now, nextWriteAt);
  nextWriteAt = turn + WRITE_GAP_MS;
  await sleep(turn - now, undefined, { signal });
}

/** The API of one repo. A request fails with a GitHubError, unless `signal` has fired. */
export class GitHub {
  constructor(
    private readonly access: GitHubAccess,
    readonly repo: Repo,
    private readonly signal: AbortSignal,
  ) {}

  /** `path` is below the repo's own, with `{names}` from `values`. The other values are the query or the body. */
  ask<Answer>(method: string, path: string, schema: z.ZodType<Answer>, values: object = {}): Promise<Answer> {
    return this.send(method, `/repos/{owner}/{repo}${path}`, schema, { ...this.repo, ...values });
  }

  async list<Item>(path: string, schema: z.ZodType<Item>, values: object): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; page <= MAX_PAGES && items.length === (page - 1) * PAGE; page++) {
      items.push(...(await this.ask('GET', path, z.array(schema), { ...values, per_page: PAGE, page })));
    }
    return items;
  }

  /** Whether GitHub did it. */
  async mutate(query: string, variables: object): Promise<boolean> {
    const baseUrl = this.access.apiUrl.replace(/\/v3$/, '');
    const { errors } = await this.send('POST', '/graphql', GraphAnswer, { baseUrl, query, variables });
    return errors.length === 0;
  }

  /** Repeats all of `work` while its failure may pass. A write may have happened unanswered, so `work` looks first. */
  async persist<Result>(patienceMs: number, work: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + patienceMs;
    for (let number = 1; ; number++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof GitHubError)) throw error;
        const wait = waitAfter(error, number, Date.now());
        if (wait === undefined) throw error;
        if (Date.now() + wait > deadline) {
          error.message += ` Try again in ${Math.ceil(wait / 60_000)} min.`;
          throw error;
        }
        await sleep(wait, undefined, { signal: this.signal });
      }
    }
  }

  private async send<Answer>(method: string, url: string, schema: z.ZodType<Answer>, values: object): Promise<Answer> {
    const [{ request }, { proxiedFetch }] = await Promise.all([import('@octokit/request'), import('@zombie/proxy')]);
    if (method !== 'GET') await turnToWrite(this.signal);
    const { apiUrl, token } = this.access;
    const timeout = AbortSignal.timeout(ANSWER_MS);
    const response = await request(`${method} ${url}`, {
      baseUrl: apiUrl,
      headers: { ...(token && { authorization: `Bearer ${token}` }), 'user-agent': 'zombie-runtime' },
      request: { fetch: proxiedFetch, signal: AbortSignal.any([this.signal, timeout]) },
      ...values,
    }).catch((error: unknown) => {
      this.signal.throwIfAborted();
      const { status, headers } = Refusal.safeParse(error).data?.response ?? {};
      const said = timeout.aborted ? `${ANSWER_MS / 1000} s went by` : messageOf(error);
      throw new GitHubError(token ? said.replaceAll(token, '[masked]') : said, status, headers);
    });
    this.signal.throwIfAborted();
    const answer = schema.safeParse(response.data);
    if (answer.success) return answer.data;
    throw new GitHubError("the body was cut off, or GITHUB_API_URL is not GitHub's API", response.status);
  }
}
