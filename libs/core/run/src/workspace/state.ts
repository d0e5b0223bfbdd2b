import type { Rewrite, RunRequest, SandboxState, Snapshot, Workspace } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { reliesOnSandbox, type SandboxCall } from '@zombie/tools';
import { present } from '../present';

/** The run's code: the base, its set-up, and the agent's files. */
export interface WorkspaceState {
  repo: EventData<'repo_inspected'> | null;
  isSettingUp: boolean;
  setup: EventData<'setup_finished'> | null;
  snapshot: Snapshot | null;
  /** The tree that the agent had before git took its work out of the files, until that is back. */
  setAside: string | null;
  /** As last heard of. Null until the agent relies on it. */
  sandbox: SandboxState | null;
  /** What the agent has lost, and not been told of. */
  lost: 'processes' | 'checkout' | null;
  /** What gates have done to the agent's files, and it has not been told of. */
  rewrites: readonly (Rewrite & { gate: string })[];
  /** How often late changes were looked for. */
  recordings: number;
}

/** What the log has yet to say of the sandbox after a call. Until the agent relies on it, there is nothing to lose. */
export function sandboxNews(
  { workspace: { sandbox } }: { workspace: WorkspaceState },
  call: SandboxCall,
  now: SandboxState | undefined,
): SandboxState | undefined {
  if (!sandbox || !now) return reliesOnSandbox(call) ? now : undefined;
  const keys = ['checkout', 'processes', 'may_differ'] as const;
  return keys.some((key) => sandbox[key] !== now[key]) ? now : undefined;
}

/** A parked run's folders stay this long, so that a prompt decision costs no set-up and loses no build. */
export const CHECKOUT_KEPT_MS = 15 * 60_000;

export const hasRepo = ({ request }: { request: RunRequest }): boolean => request.source.kind !== 'scratch';

export const treeOf = ({ workspace }: { workspace: WorkspaceState }): string =>
  workspace.snapshot?.tree ?? present(workspace.repo, 'repo').base.tree;

export function workspaceOf({ request, workspace }: { request: RunRequest; workspace: WorkspaceState }): Workspace {
  const { base, plan } = present(workspace.repo, 'repo');
  return { run: request.run, base, plan, snapshot: workspace.snapshot };
}
