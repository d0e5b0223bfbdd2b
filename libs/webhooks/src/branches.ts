import { valueAt } from '@zombie/contracts';
import { hasObject, listAt, textAt } from './payload';

// These go by the payload's shape: event headers are not signed, and a relay may bring GitHub's payloads too.

const ZOMBIE_BRANCH = /^(refs\/heads\/)?zombie\/run_[0-9a-z]+\//;
const BRANCH_PATHS = [
  'workflow_run.head_branch',
  'workflow_job.head_branch',
  'check_suite.head_branch',
  'check_run.check_suite.head_branch',
  'pull_request.head.ref',
  'deployment.ref',
  'object_attributes.source_branch',
  'merge_request.source_branch',
  'object_attributes.ref',
  'ref',
];

/** Whether it happened on a branch that a run delivered. What people say about that branch is their own doing. */
export function isOnZombieBranch(payload: unknown): boolean {
  const isRemark = ['comment', 'review', 'thread'].some((key) => hasObject(payload, key));
  if (isRemark || textAt(payload, 'object_kind') === 'note') return false;
  const branch = textAt(payload, ...BRANCH_PATHS);
  // A commit status lists every branch that holds its commit.
  const branches = branch ? [branch] : listAt(payload, 'branches').map((each) => textAt(each, 'name') ?? '');
  return branches.length > 0 && branches.every((name) => ZOMBIE_BRANCH.test(name));
}

type Origin = 'here' | 'fork' | 'unknown';

function compare(head: unknown, base: unknown): Origin {
  if (!head || !base) return 'unknown';
  return head === base ? 'here' : 'fork';
}

function originOf(payload: unknown): Origin {
  const repository = valueAt(payload, 'repository');
  const ofRepo = (head: unknown): Origin => {
    const key = valueAt(head, 'full_name') && valueAt(repository, 'full_name') ? 'full_name' : 'id';
    return compare(valueAt(head, key), valueAt(repository, key));
  };
  if (hasObject(payload, 'pull_request')) return ofRepo(valueAt(payload, 'pull_request.head.repo'));
  if (hasObject(payload, 'workflow_run')) return ofRepo(valueAt(payload, 'workflow_run.head_repository'));
  if (hasObject(payload, 'workflow_job')) return 'unknown';
  if (!hasObject(payload, 'deployment') && (hasObject(payload, 'check_run') || hasObject(payload, 'check_suite'))) {
    const suite = valueAt(payload, 'check_suite') ?? valueAt(payload, 'check_run.check_suite');
    if (listAt(suite, 'pull_requests').some((pull) => ofRepo(valueAt(pull, 'head.repo')) === 'here')) return 'here';
    // A check of a fork's commit has no branch, except that one by Actions has the name of the fork's.
    return textAt(suite, 'head_branch') && textAt(suite, 'app.slug') !== 'github-actions' ? 'here' : 'unknown';
  }
  if (textAt(payload, 'sha') && hasObject(payload, 'branches')) {
    return listAt(payload, 'branches').length > 0 ? 'here' : 'unknown';
  }
  const path = textAt(payload, 'object_kind') === 'merge_request' ? 'object_attributes' : 'merge_request';
  if (hasObject(payload, path)) {
    return compare(valueAt(payload, `${path}.source_project_id`), valueAt(payload, `${path}.target_project_id`));
  }
  return textAt(payload, 'object_attributes.ref', 'ref')?.startsWith('refs/merge-requests/') ? 'unknown' : 'here';
}

const FORK_REASONS = {
  here: undefined,
  fork: 'It is from a fork, and a zombie with a repo takes nothing from forks.',
  unknown: 'It does not name its head repo, so it may be from a fork. A zombie with a repo takes nothing from forks.',
};

export const forkProblem = (payload: unknown): string | undefined => FORK_REASONS[originOf(payload)];
