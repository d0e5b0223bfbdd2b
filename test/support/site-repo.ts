// What people do in a repo and see of it. They use the API and git, as on a real site.
import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { removeFolder } from '@zombie/checkout';
import pRetry from 'p-retry';
import { git, gitBytes, writeFiles, type Files } from './repo';
import { client, type Backend, type Login } from './site-backend';

const PAGE = 50;
const GITEA_EVENTS = ['push', 'issues', 'issue_comment', 'pull_request', 'pull_request_review', 'status'];

type Written = { id: number; user: { login: string }; body: string };
type Remark = { path: string; line: number; body: string };

export function siteRepo(kind: 'gitea' | 'github', backend: Backend, name: string, dir: string) {
  const isGitea = kind === 'gitea';
  const url = `${backend.origin}/${name}`;
  const as = (login: Login) =>
    client(`${backend.apiUrl}/repos/${name}`, { authorization: `token ${backend.tokens[login]}` });
  const boss = as('boss');
  const defaultBranch = git(dir, 'symbolic-ref', '--short', 'HEAD');
  const labelIds = new Map<string, Promise<number>>();

  async function list<T>(path: string, query = '') {
    const all: T[] = [];
    for (let page = 1; all.length === (page - 1) * PAGE; page++) {
      all.push(
        ...((await boss('GET', `${path}?${query}${isGitea ? 'limit' : 'per_page'}=${PAGE}&page=${page}`)) ?? []),
      );
    }
    return all;
  }

  /** Gitea takes only labels that exist, by their id. */
  function labelFor(label: string) {
    if (!isGitea) return Promise.resolve(label);
    const make = async () => (await boss('POST', '/labels', { name: label, color: '#ededed' })).id;
    if (!labelIds.has(label)) labelIds.set(label, make());
    return labelIds.get(label)!;
  }

  const repo = {
    /** Such as "acme/shop". */
    name,
    url,
    /** The bare repo, to read. */
    dir,
    /** Any request below the repo's path, such as `api('ana', 'DELETE', '/issues/comments/7')`. */
    api: (by: Login, method: string, path: string, body?: object) => as(by)(method, path, body),

    /** Gives its number. Both sites drop the labels of someone who may not write. */
    async openIssue(by: Login, title: string, body: string, labels: string[] = []): Promise<number> {
      return (await as(by)('POST', '/issues', { title, body, labels: await Promise.all(labels.map(labelFor)) })).number;
    },
    editIssue: (by: Login, n: number, change: { title?: string; body?: string }) =>
      as(by)('PATCH', `/issues/${n}`, change),
    label: async (by: Login, n: number, label: string) =>
      as(by)('POST', `/issues/${n}/labels`, { labels: [await labelFor(label)] }),
    unlabel: async (by: Login, n: number, label: string) =>
      as(by)('DELETE', `/issues/${n}/labels/${encodeURIComponent(await labelFor(label))}`),
    close: (by: Login, n: number) => as(by)('PATCH', `/issues/${n}`, { state: 'closed' }),
    reopen: (by: Login, n: number) => as(by)('PATCH', `/issues/${n}`, { state: 'open' }),
    /** Gives its id. */
    comment: async (by: Login, n: number, body: string): Promise<number> =>
      (await as(by)('POST', `/issues/${n}/comments`, { body })).id,
    editComment: (by: Login, id: number, body: string) => as(by)('PATCH', `/issues/comments/${id}`, { body }),

    /** Gives its id. A remark's line is one of the new file, within the diff. */
    async review(
      by: Login,
      n: number,
      state: 'approved' | 'changes_requested' | 'commented' | 'pending',
      body: string,
      remarks: Remark[] = [],
    ): Promise<number> {
      const own = isGitea ? { approved: 'APPROVED', pending: 'PENDING' } : { approved: 'APPROVE', pending: undefined };
      const event = { ...own, changes_requested: 'REQUEST_CHANGES', commented: 'COMMENT' }[state];
      const comments = remarks.map(({ line, ...rest }) => ({ ...rest, [isGitea ? 'new_position' : 'line']: line }));
      return (await as(by)('POST', `/pulls/${n}/reviews`, { event, body, comments })).id;
    },

    /** Commits `files` on the branch, which starts from the default one if it is new, and gives the commit. */
    async push(branch: string, files: Files, by: Login = 'ana') {
      const clone = mkdtempSync(join(tmpdir(), 'zombie-push-'));
      try {
        const start = git(dir, 'branch', '--list', branch) ? branch : defaultBranch;
        git(clone, 'clone', '--quiet', '--shared', '--branch', start, dir, '.');
        writeFiles(clone, files);
        git(clone, 'add', '--all');
        git(clone, 'commit', '--allow-empty', '-m', `Change ${Object.keys(files).join(', ')}`);
        const login = `http.extraHeader=Authorization: Basic ${btoa(`${by}:${backend.tokens[by]}`)}`;
        // The server is in this process, which therefore must not block.
        await promisify(execFile)('git', ['-c', login, 'push', `${url}.git`, `HEAD:refs/heads/${branch}`], {
          cwd: clone,
          env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' },
        });
        return git(clone, 'rev-parse', 'HEAD');
      } finally {
        await removeFolder(clone);
      }
    },
    /** Gives its number. */
    async openPull(
      by: Login,
      branch: string,
      files: Files,
      { title = `Add ${branch}`, body = '' } = {},
    ): Promise<number> {
      await repo.push(branch, files);
      return (await as(by)('POST', '/pulls', { title, body, head: branch, base: defaultBranch })).number;
    },
    merge: (by: Login, n: number) =>
      isGitea
        ? // Gitea refuses while it looks for conflicts.
          pRetry(() => as(by)('POST', `/pulls/${n}/merge`, { Do: 'merge' }), {
            ...{ retries: 300, factor: 1, minTimeout: 100 },
            shouldRetry: ({ error }) => /try again later/i.test(error.message),
          })
        : as(by)('PUT', `/pulls/${n}/merge`, {}),

    setStatus: (
      commit: string,
      context: string,
      state: 'pending' | 'success' | 'failure' | 'error',
      description = '',
    ) => boss('POST', `/statuses/${commit}`, { context, state, description }),
    /** An Actions job with that log. On Gitea, unless the commit has `WORKFLOW`, it is a status with the last line. */
    failJob: async (commit: string, job: string, log: string) =>
      void (await backend.endJob(name, commit, job, 'failure', log)),
    passJob: async (commit: string, job: string) => void (await backend.endJob(name, commit, job, 'success', 'Done')),
    /** For all events, signed as the site signs them. */
    addWebhook: (to: string, secret: string) =>
      boss('POST', '/hooks', {
        ...(isGitea ? { type: 'gitea', events: GITEA_EVENTS } : { events: ['*'] }),
        active: true,
        config: { url: to, secret, content_type: 'json' },
      }),

    commitAt: (ref: string) => git(dir, 'rev-parse', ref),
    /** Undefined if the commit has no such file. */
    fileAt: (ref: string, path: string) =>
      git(dir, 'ls-tree', ref, '--', path) ? gitBytes(dir, 'show', `${ref}:${path}`).toString() : undefined,
    async comments(n: number) {
      const path = `/issues/${n}/comments`;
      // Gitea has no pages here.
      const all: Written[] = await (isGitea ? boss('GET', path) : list(path));
      return all.map(({ id, user, body }) => ({ id, by: user.login, body }));
    },
    /** On the item `n`, or on `{ comment: id }`. */
    async reactions(on: number | { comment: number }) {
      const path = `/issues/${typeof on === 'number' ? on : `comments/${on.comment}`}/reactions`;
      const all: (Written & { content: string })[] = (await boss('GET', path)) ?? [];
      return all.map(({ user, content }) => ({ by: user.login, content }));
    },
    async issue(n: number) {
      const { state, title, body, user, labels, html_url } = await boss('GET', `/issues/${n}`);
      const names = (labels as { name: string }[]).map((label) => label.name);
      return { number: n, state, title, body: body ?? '', by: user.login, labels: names, url: html_url };
    },
    /** Gitea says that it is not `mergeable` while it is a draft, and for a moment after each push. */
    async pull(n: number) {
      let pull = await boss('GET', `/pulls/${n}`);
      if (pull.mergeable === null) pull = await boss('GET', `/pulls/${n}`);
      const { title, body, draft, head, base, user, html_url } = pull;
      return {
        ...{ number: n, title, body: body ?? '', by: user.login, url: html_url, draft, mergeable: !!pull.mergeable },
        ...{ state: pull.merged ? 'merged' : pull.state, branch: head.ref, commit: head.sha, base: base.ref },
      };
    },
    /** Oldest first, in every state. */
    async pulls() {
      const numbers = (await list<{ number: number }>('/pulls', 'state=all&')).map(({ number }) => number);
      return Promise.all(numbers.sort((a, b) => a - b).map((n) => repo.pull(n)));
    },
  };
  return repo;
}
