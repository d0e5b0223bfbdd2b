import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, oneLine, PlaceError, type ForgeKind } from '@zombie/contracts';
import { z } from 'zod';
import { Recent } from './recent';
import type { Repo } from './repo';
import { waitAfter, type Failure } from './waits';

const ANSWER_MS = 30_000;
const WRITE_GAP_MS = 1000;
const PAGE = 100;
const MAX_PAGES = 200;

export const FORGE_NAMES = { github: 'GitHub', gitea: 'Gitea' } as const;

const Refusal = z.object({
  response: z.object({ status: z.int(), headers: z.record(z.string(), z.string()) }),
});
const GraphAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ message: z.string() })).default([]),
});

export class ForgeError extends PlaceError implements Failure {
  constructor(
    kind: ForgeKind,
    said: string,
    readonly status: number | undefined,
    readonly headers: Failure['headers'] = {},
  ) {
    const how = status ? `answered ${status}` : 'did not answer';
    const message = `${FORGE_NAMES[kind]} ${how}: ${oneLine(said, 500).replace(/\.$/, '')}.`;
    super(message, waitAfter({ status, headers, message }, 1, Date.now()));
  }
}

/** For a `catch`: undefined after a lasting refusal with one of these statuses. A rate limit's 403 is none. */
export const unless =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (error instanceof ForgeError && error.retryMs === undefined && statuses.includes(error.status ?? 0)) return;
    throw error;
  };

/** A GitHub App where it is installed on one repo. */
export interface Installation {
  /** The same for as long as its key is. */
  id: string;
  grant(signal: AbortSignal): Promise<{ token: string; permissions: Record<string, string> }>;
  /** The account that it writes as. */
  login(signal: AbortSignal): Promise<string>;
  /** Drops a token that GitHub no longer takes. */
  forget(): void;
}

export interface ApiAccess {
  /** GitHub, if it is left out. */
  kind?: ForgeKind;
  apiUrl: string;
  token?: string;
  app?: Installation;
}

export interface Answered<Body> {
  body: Body;
  headers: Failure['headers'];
}

/** GitHub asks for a second between writes, so all the runs of a process take turns. */
let nextWriteAt = 0;

async function turnToWrite(signal: AbortSignal): Promise<void> {
  const now = performance.now();
  const turn = Math.max(now, nextWriteAt);
  nextWriteAt = turn + WRITE_GAP_MS;
  await sleep(turn - now, undefined, { signal });
}

/** The last answer to each reading that is repeated, without the fields that nobody reads. */
const readings = new Recent<{ etag: string; body: unknown; size: number }>(64 * 1024 * 1024, ({ size }) => size);

/** The REST API of one repo. A request fails with a ForgeError, unless `signal` has fired. */
export class ForgeApi {
  readonly kind: ForgeKind;

  constructor(
    readonly access: ApiAccess,
    readonly repo: Repo,
    readonly signal: AbortSignal,
  ) {
    this.kind = access.kind ?? 'github';
  }

  /** Where Gitea's pages are. */
  get siteUrl(): string {
    return this.access.apiUrl.replace(/\/api\/v1$/, '');
  }

  /** Tells apart what is remembered for different sites, repos and tokens. */
  keyOf(...what: unknown[]): string {
    const { apiUrl, token, app } = this.access;
    return JSON.stringify([apiUrl, app?.id ?? token, this.repo, ...what]);
  }

  /** `path` is below the repo's own, with `{names}` from `values`. The other values are the query or the body. */
  async ask<Body>(method: string, path: string, schema: z.ZodType<Body>, values: object = {}): Promise<Body> {
    if (method !== 'GET') await this.beforeWrite();
    return (await this.inRepo(method, path, schema, values)).body;
  }

  get<Body>(path: string, schema: z.ZodType<Body>, values: object = {}): Promise<Answered<Body>> {
    return this.inRepo('GET', path, schema, values);
  }

  /** A reading that is repeated, always with the same schema. GitHub does not count one whose answer is as before. */
  async watch<Body>(path: string, schema: z.ZodType<Body>, values: object = {}): Promise<Answered<Body>> {
    const key = this.keyOf(path, values);
    const known = readings.get(key);
    try {
      const { body, headers } = await this.inRepo(
        'GET',
        path,
        schema,
        values,
        known && { 'if-none-match': known.etag },
      );
      const size = key.length + JSON.stringify(body).length;
      if (headers.etag) readings.set(key, { etag: String(headers.etag), body, size });
      return { body, headers };
    } catch (error) {
      if (!known || !(error instanceof ForgeError) || error.status !== 304) throw error;
      return { body: known.body as Body, headers: error.headers };
    }
  }

  /** Each page of a list. `read` is given the values that ask for one. */
  async *pages<Item>(read: (page: object) => Promise<Answered<Item[]>>, size = PAGE): AsyncGenerator<Answered<Item[]>> {
    for (let page = 1, count = 0; page <= MAX_PAGES; page++) {
      const answer = await read({ [this.kind === 'github' ? 'per_page' : 'limit']: size, page });
      yield answer;
      const { length } = answer.body;
      count += length;
      // Gitea's pages are as long as its settings allow, so a short one need not be the last.
      const isLast = this.kind === 'github' ? length < size : !(count < Number(answer.headers['x-total-count']));
      if (isLast || length === 0) return;
    }
  }

  async all<Item>(read: (page: object) => Promise<Answered<Item[]>>): Promise<Item[]> {
    const items: Item[] = [];
    for await (const { body } of this.pages(read)) items.push(...body);
    return items;
  }

  list<Item>(path: string, schema: z.ZodType<Item>, values: object = {}): Promise<Item[]> {
    return this.all((page) => this.get(path, z.array(schema), { ...values, ...page }));
  }

  /** Whether GitHub did it. */
  async mutate(query: string, variables: object): Promise<boolean> {
    await this.beforeWrite();
    return (await this.graph(query, variables)).body.errors.length === 0;
  }

  async query<Data>(query: string, schema: z.ZodType<Data>, variables: object): Promise<Data> {
    const { body, headers } = await this.graph(query, { ...this.repo, ...variables });
    const said = body.errors.map(({ message }) => message).join(' ');
    // GraphQL refuses with a 200, also for a rate limit.
    if (said) throw new ForgeError(this.kind, said, /went wrong|timeout/i.test(said) ? 502 : 403, headers);
    return this.parse(schema, body.data, 200);
  }

  /** Repeats all of `work` while its failure may pass. A write may have happened unanswered, so `work` looks first. */
  async persist<Result>(patienceMs: number, work: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + patienceMs;
    for (let number = 1; ; number++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof ForgeError)) throw error;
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

  async token(): Promise<string | undefined> {
    return (await this.access.app?.grant(this.signal))?.token ?? this.access.token;
  }

  /** `url` is below the API's root. */
  async send<Body>(
    method: string,
    url: string,
    schema: z.ZodType<Body>,
    values: object = {},
    headers: object = {},
  ): Promise<Answered<Body>> {
    const { app } = this.access;
    const token = await this.token();
    try {
      return await this.sendWith(token, `${method} ${url}`, schema, values, headers);
    } catch (error) {
      if (!app || !(error instanceof ForgeError) || error.status !== 401) throw error;
      // An App's token can be revoked before its time.
      app.forget();
      return this.sendWith(await this.token(), `${method} ${url}`, schema, values, headers);
    }
  }

  private async sendWith<Body>(
    token: string | undefined,
    route: string,
    schema: z.ZodType<Body>,
    values: object,
    moreHeaders: object,
  ): Promise<Answered<Body>> {
    const [{ request }, { proxiedFetch }] = await Promise.all([import('@octokit/request'), import('@zombie/proxy')]);
    const timeout = AbortSignal.timeout(ANSWER_MS);
    const response = await request(route, {
      baseUrl: this.access.apiUrl,
      headers: { ...headersWith(token), ...moreHeaders },
      request: { fetch: proxiedFetch, signal: AbortSignal.any([this.signal, timeout]) },
      ...values,
    }).catch((error: unknown) => {
      this.signal.throwIfAborted();
      const { status, headers } = Refusal.safeParse(error).data?.response ?? {};
      const said = timeout.aborted ? `${ANSWER_MS / 1000} s went by` : messageOf(error);
      throw new ForgeError(this.kind, token ? said.replaceAll(token, '[masked]') : said, status, headers);
    });
    this.signal.throwIfAborted();
    return { body: this.parse(schema, response.data, response.status), headers: response.headers };
  }

  private inRepo<Body>(
    method: string,
    path: string,
    schema: z.ZodType<Body>,
    values: object,
    headers?: object,
  ): Promise<Answered<Body>> {
    return this.send(method, `/repos/{owner}/{repo}${path}`, schema, { ...this.repo, ...values }, headers);
  }

  private graph(query: string, variables: object): Promise<Answered<z.infer<typeof GraphAnswer>>> {
    const baseUrl = this.access.apiUrl.replace(/\/v3$/, '');
    return this.send('POST', '/graphql', GraphAnswer, { baseUrl, query, variables });
  }

  private async beforeWrite(): Promise<void> {
    if (this.kind === 'github') await turnToWrite(this.signal);
  }

  private parse<Body>(schema: z.ZodType<Body>, data: unknown, status: number): Body {
    const answer = schema.safeParse(data);
    if (answer.success) return answer.data;
    const where = this.kind === 'github' ? "GITHUB_API_URL is not GitHub's" : `${this.access.apiUrl} is not Gitea's`;
    throw new ForgeError(this.kind, `the body was cut off, or ${where} API`, status);
  }
}

export const headersWith = (token: string | undefined): Record<string, string> => ({
  ...(token && { authorization: `Bearer ${token}` }),
  'user-agent': 'zombie-runtime',
});

/** No other request would fare better. */
export const isRateLimit = (error: unknown): boolean =>
  error instanceof ForgeError && error.retryMs !== undefined && [403, 429].includes(error.status ?? 0);
