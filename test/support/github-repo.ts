// What the GitHub stand-in knows of one repo. Fields have GitHub's names, so most go into an answer as they are.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { shapedAs } from './github-openapi';
import { git } from './repo';

export type User = ReturnType<typeof userOf>;
type Written = { id: number; node_id: string; user: User; created_at: string; updated_at: string; html_url: string };
export type Reaction = Written & { content: string };
export type Comment = Written & { body: string; issue_url: string; reactions: Reaction[] };
export type Review = Written & { body: string; state: string; commit_id: string; submitted_at?: string };
export type Status = Written & { sha: string; context: string; state: string };
export type Job = Record<'head_sha' | 'name' | 'log' | 'at', string> & {
  id: number;
  run_id: number;
  conclusion: string | null;
};

export interface Item extends Written {
  number: number;
  title: string;
  body: string | null;
  state: 'open' | 'closed';
  closed_at: string | null;
  labels: { name: string; color: string }[];
  comments: Comment[];
  reactions: Reaction[];
  events: { event: string; created_at: string; actor: User; rename?: { from: string; to: string } }[];
  /** Of the description, newest first. */
  edits: { at: string; by: User }[];
  pull_request?: object;
}

export interface Pull extends Item {
  head: { ref: string; sha: string };
  base: { ref: string; sha: string };
  draft: boolean;
  merged_at: string | null;
  merged_by?: User;
  merge_commit_sha?: string;
  reviews: Review[];
}

/** GitHub's times have whole seconds. */
export const stamp = (ms = Date.now()) => new Date(ms).toISOString().replace(/\.\d+/, '');
export const isPull = (item: Item): item is Pull => 'head' in item;

export const userOf = (login: string) => ({
  login,
  id: createHash('sha1').update(login).digest().readUIntBE(0, 3),
  type: login.endsWith('[bot]') ? 'Bot' : 'User',
});

const lastIds: Record<string, number> = {};
/** Each kind counts for itself, so a comment and a review may have the same id. */
export const nextId = (kind: string) => (lastIds[kind] = (lastIds[kind] ?? 3_000_000_000) + 1);

const CODE = /```[^]*?```|`[^`\n]*`|<!--[^]*?-->/g;
const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+\/[\w.-]+)?#(\d+)\b/gi;

export class HubRepo {
  readonly id = nextId('repo');
  /** Issues and pull requests, by number. */
  readonly items: Record<number, Item> = {};
  readonly statuses: Status[] = [];
  readonly jobs: Job[] = [];
  readonly hooks: { url: string; secret: string; events: string[] }[] = [];
  private readonly looks = new Set<string>();
  private readonly merges = new Map<string, string | undefined>();
  private tips = new Map<string, string>();

  constructor(
    /** Such as "acme/shop". */
    readonly name: string,
    readonly dir: string,
    readonly url: string,
    readonly apiUrl: string,
  ) {}

  get pulls() {
    return Object.values(this.items).filter(isPull);
  }

  get owner() {
    return this.name.split('/')[0]!;
  }

  defaultBranch = () => git(this.dir, 'symbolic-ref', '--short', 'HEAD');

  branches() {
    const lines = git(this.dir, 'for-each-ref', '--format=%(refname:strip=2) %(objectname)', 'refs/heads');
    return new Map(lines.split('\n').map((line) => line.split(' ') as [string, string]));
  }

  commitAt(ref: string) {
    return this.tryGit('rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`);
  }

  /** The fields that all that people write has. `page` is its place below the repo's URL. */
  written(kind: string, user: User, page: (id: number) => string = () => ''): Written {
    const [id, now] = [nextId(kind), stamp()];
    return { id, node_id: `${kind}_${id}`, user, created_at: now, updated_at: now, html_url: this.url + page(id) };
  }

  open(by: User, title: string, body: string | null, more?: Pick<Pull, 'head' | 'base' | 'draft'>) {
    const number = Math.max(0, ...Object.keys(this.items).map(Number)) + 1;
    const item: Item = {
      ...this.written(more ? 'PR' : 'I', by, () => `/${more ? 'pull' : 'issues'}/${number}`),
      ...{ number, title, body, state: 'open', closed_at: null },
      ...{ labels: [], comments: [], reactions: [], events: [], edits: [] },
      ...(more && { ...more, merged_at: null, reviews: [] }),
    };
    if (more) git(this.dir, 'update-ref', `refs/pull/${number}/head`, more.head.sha);
    this.items[number] = item;
    this.changed(item, by, 'opened');
    return item;
  }

  /** Adds an event to the item's timeline. */
  note(item: Item, actor: User, event: string, more: object = {}) {
    const { id, node_id, created_at } = this.written('E', actor);
    item.events.push({ ...{ id, node_id }, event, actor, created_at, ...more });
  }

  /** Marks the item as updated, and tells the webhooks. */
  changed(item: Item, by: User, action: string, event = isPull(item) ? 'pull_request' : 'issues', more: object = {}) {
    item.updated_at = stamp();
    this.announce(event, by, () => ({
      action,
      ...(event.startsWith('pull_request')
        ? { number: item.number, pull_request: shapedAs('pull-request', this.pullView(item as Pull)) }
        : { issue: shapedAs('issue', this.issueView(item)) }),
      ...more,
    }));
  }

  setState(item: Item, by: User, state: Item['state']) {
    if (item.state === state) return;
    const event = state === 'open' ? 'reopened' : 'closed';
    Object.assign(item, { state, closed_at: state === 'open' ? null : stamp() });
    this.note(item, by, event);
    this.changed(item, by, event);
  }

  /** Takes in what was pushed. A push to a pull request's base neither updates it nor moves its `base.sha`. */
  sync(by: User) {
    const open = this.pulls.filter(({ state }) => state === 'open');
    if (open.length + this.hooks.length === 0) return;
    const [before, tips] = [this.tips, this.branches()];
    this.tips = tips;
    for (const [branch, after] of before.size > 0 ? tips : []) {
      if (before.get(branch) !== after) this.announce('push', by, () => ({ ref: `refs/heads/${branch}`, after }));
    }
    for (const pull of open) {
      const sha = tips.get(pull.head.ref);
      if (!sha || sha === pull.head.sha) continue;
      pull.head.sha = sha;
      pull.base.sha = tips.get(pull.base.ref) ?? pull.base.sha;
      git(this.dir, 'update-ref', `refs/pull/${pull.number}/head`, sha);
      this.changed(pull, by, 'synchronize');
    }
  }

  /** Null at each reader's first look after either branch has moved, since GitHub only then starts to work it out. */
  mergeable(pull: Pull, reader: User) {
    const look = [reader.login, pull.number, pull.head.sha, this.tips.get(pull.base.ref)].join();
    if (pull.state === 'open' && this.looks.has(look)) return this.mergedTree(pull) !== undefined;
    this.looks.add(look);
    return null;
  }

  /** The merge's commit, or undefined for a conflict. */
  merge(pull: Pull, by: User) {
    const [tree, { ref }] = [this.mergedTree(pull), pull.base];
    if (!tree) return undefined;
    const message = `Merge pull request #${pull.number} from ${this.owner}/${pull.head.ref}`;
    const sha = git(this.dir, 'commit-tree', tree, '-p', `refs/heads/${ref}`, '-p', pull.head.sha, '-m', message);
    git(this.dir, 'update-ref', `refs/heads/${ref}`, sha);
    Object.assign(pull, { merged_at: stamp(), merged_by: by, merge_commit_sha: sha });
    this.note(pull, by, 'merged', { commit_id: sha });
    this.setState(pull, by, 'closed');
    const prose = ref === this.defaultBranch() ? (pull.body ?? '').replace(CODE, '.') : '';
    for (const [, name = this.name, number] of prose.matchAll(CLOSING)) {
      const issue = this.items[Number(number)];
      if (issue && name === this.name) this.setState(issue, by, 'closed');
    }
    this.sync(by);
    return sha;
  }

  view() {
    const [owner, name] = [{ ...userOf(this.owner), type: 'Organization' }, this.name.split('/')[1]];
    const links = { html_url: this.url, clone_url: `${this.url}.git`, url: this.apiUrl };
    return { id: this.id, name, full_name: this.name, owner, has_issues: true, ...links };
  }

  issueView(item: Item) {
    const url = `${this.apiUrl}/issues/${item.number}`;
    const link = isPull(item) && { url: url.replace(/issues(?=\/\d+$)/, 'pulls'), merged_at: item.merged_at };
    const pull_request = link ? { ...link, html_url: item.html_url } : item.pull_request;
    return { ...item, url, comments: item.comments.length, reactions: undefined, pull_request };
  }

  pullView(pull: Pull) {
    const end = (own: Pull['head']) => ({ ...own, label: `${this.owner}:${own.ref}`, repo: this.view() });
    const ends = { head: end(pull.head), base: end(pull.base) };
    const url = `${this.apiUrl}/pulls/${pull.number}`;
    return { ...this.issueView(pull), ...ends, url, merged: pull.merged_at !== null, mergeable_state: 'unknown' };
  }

  /** Like GitHub, it tries each delivery once. */
  announce(event: string, sender: User, payload: () => object) {
    for (const { url, secret, events } of this.hooks) {
      if (event !== 'ping' && !events.includes('*') && !events.includes(event)) continue;
      const body = JSON.stringify({ ...payload(), repository: shapedAs('repository', this.view()), sender });
      const headers = {
        'content-type': 'application/json',
        'user-agent': 'GitHub-Hookshot/0',
        'x-github-event': event,
        'x-github-delivery': randomUUID(),
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      };
      void fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(10_000) })
        .then((response) => response.arrayBuffer())
        .catch(() => {});
    }
  }

  /** A job of GitHub Actions, which runs while `conclusion` is null. The same name again is another attempt. */
  addJob(head_sha: string, name: string, conclusion: Job['conclusion'], log = '') {
    // The jobs of a commit are one workflow's.
    const run_id = this.jobs.find((job) => job.head_sha === head_sha)?.run_id ?? nextId('run');
    const job = { id: nextId('job'), run_id, head_sha, name, conclusion, log, at: stamp() };
    this.jobs.push(job);
    const action = conclusion ? 'completed' : 'created';
    this.announce('check_run', userOf('github-actions[bot]'), () => ({
      action,
      check_run: shapedAs('check-run', this.jobView(job)),
    }));
    return job;
  }

  /** As a check run and as a job, which share their id. */
  jobView({ at, ...job }: Job) {
    const html_url = `${this.url}/actions/runs/${job.run_id}/job/${job.id}`;
    const progress = job.conclusion ? { status: 'completed', completed_at: at } : { status: 'in_progress' };
    const app = { id: 15368, slug: 'github-actions', name: 'GitHub Actions' };
    return { ...job, ...progress, app, html_url, details_url: html_url, started_at: at };
  }

  private mergedTree({ base, head }: Pull) {
    const ends = [this.tips.get(base.ref)!, head.sha];
    if (!this.merges.has(ends.join())) this.merges.set(ends.join(), this.tryGit('merge-tree', '--write-tree', ...ends));
    return this.merges.get(ends.join());
  }

  /** Undefined where git says no. Any other failure is thrown. */
  private tryGit(...args: string[]) {
    try {
      return git(this.dir, ...args);
    } catch (error) {
      if ((error as { status?: number }).status === 1) return undefined;
      throw error;
    }
  }
}
