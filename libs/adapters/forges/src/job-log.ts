import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { jobsOf } from './actions';
import { ForgeError, headersWith, type ForgeApi } from './client';

const TAIL_BYTES = 256 * 1024;
const READ_MS = 60_000;
const REDIRECTS = 3;

/** Without times and colours, and without the clean-up that follows the last error. */
export function tidyLog(log: string): string {
  const text = stripVTControlCharacters(log).replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, '');
  const lines = text.split(/\r?\n/);
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return (last < 0 ? lines : lines.slice(0, last + 1)).join('\n').trim();
}

async function endOf(body: Readable, isCut: boolean): Promise<string> {
  let [tail, size] = [Buffer.alloc(0), 0];
  for await (const chunk of body as AsyncIterable<Buffer>) {
    tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES);
    size += chunk.length;
  }
  // The cut may have gone through a secret, and half of one cannot be masked.
  return isCut || size > TAIL_BYTES ? tail.toString().replace(/^[^\n]*/, '') : tail.toString();
}

async function download(api: ForgeApi, first: URL, token: string | undefined): Promise<string | undefined> {
  const { proxiedFetch } = await import('@zombie/proxy');
  const signal = AbortSignal.any([api.signal, AbortSignal.timeout(READ_MS)]);
  let [url, range] = [first, {}];
  for (let hop = 0; hop <= REDIRECTS + 1; hop++) {
    const sent = { ...headersWith(url.origin === first.origin ? token : undefined), 'accept-encoding': 'identity' };
    const response = await proxiedFetch(url.href, { headers: { ...sent, ...range }, redirect: 'manual', signal });
    const { status, headers } = response;
    const body = response.body as unknown as Readable;
    const [location, size] = [headers.get('location'), Number(headers.get('content-length'))];
    // GitHub's storage takes no range that counts from the end, so the size has to be known first.
    const canSkip = status === 200 && size > 2 * TAIL_BYTES && !('range' in range);
    const isSignIn = response.ok && headers.get('content-type')?.startsWith('text/html');
    if (response.ok && !canSkip && !isSignIn) return endOf(body, status === 206);
    body.destroy();
    if (isSignIn) return undefined;
    if (canSkip) range = { range: `bytes=${size - TAIL_BYTES}-` };
    else if (location) url = new URL(location, url);
    else throw new ForgeError(api.kind, "a job's log cannot be read", status, Object.fromEntries(headers));
  }
  return undefined;
}

async function readLog(api: ForgeApi, url: URL, token: string | undefined): Promise<string | undefined> {
  try {
    const log = await download(api, url, token);
    return log && tidyLog(log);
  } catch (error) {
    api.signal.throwIfAborted();
    // Any other error names the URL, whose signature is a secret.
    if (!(error instanceof ForgeError)) throw new ForgeError(api.kind, "a job's log broke off", undefined);
    if (error.retryMs !== undefined) throw error;
    return undefined;
  }
}

/** The end of an Actions job's log. Undefined if it has expired, or the token may not read it. */
export async function jobLog(api: ForgeApi, job: number): Promise<string | undefined> {
  const { owner, repo } = api.repo;
  const url = new URL(`${api.access.apiUrl}/repos/${owner}/${repo}/actions/jobs/${job}/logs`);
  return readLog(api, url, await api.token());
}

/**
 * The same for the job that a status of Gitea links to. The link need not hold its id, and only a repo's owners may
 * list jobs. For others, the job's page has the log of a public repo.
 */
export async function linkedJobLog(api: ForgeApi, commit: string, link: URL): Promise<string | undefined> {
  const page = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(link.pathname)?.[0];
  if (!page) return undefined;
  const job = (await jobsOf(api, commit)).jobs.find(({ html_url }) => html_url.endsWith(page));
  const { owner, repo } = api.repo;
  return job ? jobLog(api, job.id) : readLog(api, new URL(`${api.siteUrl}/${owner}/${repo}${page}/logs`), undefined);
}
