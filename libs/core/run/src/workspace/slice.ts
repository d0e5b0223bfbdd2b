import { isGitState, type SandboxState, type Snapshot } from '@zombie/contracts';
import { requestAfterResume } from '../resume';
import type { Slice } from '../slice';
import { CHECKOUT_KEPT_MS, type WorkspaceState } from './state';

const SETUP_REFUSALS = ['setup_failed', 'gate_missing', 'sandbox_unavailable'];

const allowing = (repo: WorkspaceState['repo'], allow: string[]): WorkspaceState['repo'] =>
  repo && { ...repo, plan: { ...repo.plan, allow } };

function withSandbox({ sandbox: was, lost }: WorkspaceState, now: SandboxState): Partial<WorkspaceState> {
  if (was && was.checkout !== now.checkout) return { sandbox: now, lost: 'checkout' };
  return { sandbox: now, lost: lost ?? (was?.processes && was.processes !== now.processes ? 'processes' : null) };
}

/** As after a stash, or a checkout of the base. */
const lacksWork = ({ file_count, unrecorded = [] }: Snapshot): boolean =>
  file_count === 0 || unrecorded.some(isGitState);

function withSnapshot({ snapshot: was, setAside }: WorkspaceState, now?: Snapshot | null): Partial<WorkspaceState> {
  if (!now) return {};
  return { snapshot: now, setAside: lacksWork(now) ? (was && !lacksWork(was) ? was.tree : setAside) : null };
}

const heard = (
  own: WorkspaceState,
  { snapshot, sandbox }: { snapshot?: Snapshot; sandbox?: SandboxState },
): Partial<WorkspaceState> => ({ ...withSnapshot(own, snapshot), ...(sandbox && withSandbox(own, sandbox)) });

/** A run that waits keeps no process. */
const withoutProcesses = (own: WorkspaceState): Partial<WorkspaceState> =>
  own.sandbox ? withSandbox(own, { ...own.sandbox, processes: null }) : {};

/** A run's end takes its checkout with it, so the agent can be told before it acts. */
const withoutCheckout = ({ sandbox, lost }: WorkspaceState): Partial<WorkspaceState> => ({
  sandbox: null,
  lost: sandbox ? 'checkout' : lost,
});

export const workspace: Slice<WorkspaceState> = {
  initial: () => ({
    repo: null,
    isSettingUp: false,
    setup: null,
    snapshot: null,
    setAside: null,
    sandbox: null,
    lost: null,
    rewrites: [],
    recordings: 0,
  }),
  on: {
    repo_inspected: (_own, repo) => ({ repo }),
    setup_started: () => ({ isSettingUp: true }),
    setup_finished: (_own, setup) => ({ setup, isSettingUp: false }),
    tool_finished: heard,
    agent_prepared: heard,
    agent_saved: heard,
    agent_ended: (own, { how }) => (how === 'lost' ? withoutCheckout(own) : {}),
    gate_finished: ({ rewrites }, { gate, rewritten }) =>
      rewritten ? { snapshot: rewritten.snapshot, rewrites: [...rewrites, { ...rewritten, gate }] } : {},
    rewrites_undone: ({ rewrites }, { gate, snapshot }) => ({
      snapshot,
      rewrites: rewrites.filter((rewrite) => rewrite.gate !== gate),
    }),
    files_recorded: (own, { snapshot }) => ({
      ...withSnapshot(own, snapshot),
      sandbox: own.sandbox && { ...own.sandbox, may_differ: false },
      recordings: own.recordings + 1,
    }),
    branch_rejoined: (_own, { snapshot }) => ({ snapshot }),
    base_merged: (_own, { repo, snapshot }) => ({ repo, snapshot, setup: null, setAside: null }),
    approval_decided(own, _decision, { before, at }) {
      const waitedMs = Date.parse(at) - Date.parse(before.calls.approval?.requested_at ?? at);
      if (waitedMs >= CHECKOUT_KEPT_MS && own.repo) return { sandbox: null, lost: 'checkout' };
      return withoutProcesses(own);
    },
    provider_awaited: withoutProcesses,
    notice_added: (_own, { reason }) =>
      reason === 'rebuilt' ? { lost: null } : reason === 'rewritten' ? { rewrites: [] } : {},
  },
  resume: (own, order, { before }) => ({
    ...withoutCheckout(own),
    isSettingUp: false,
    // Set-up may have failed on the base that an update brought.
    setup: SETUP_REFUSALS.includes(before.lifecycle.refusal?.label ?? '') ? null : own.setup,
    repo: order.allow_hosts ? allowing(own.repo, requestAfterResume(before.request, order).profile.allow) : own.repo,
  }),
  fork: ({ workspace: own, transcript }, _data, { before }) => ({
    ...withoutCheckout(own),
    repo: allowing(own.repo, before.request.profile.allow),
    // Set-up counts only if the original got past it, to its agent.
    setup: transcript.prompt ? own.setup : null,
    snapshot: own.snapshot,
    setAside: own.setAside,
    rewrites: own.rewrites,
  }),
};
