import {
  AgentOrder,
  gatewayAddress,
  messageOf,
  ordersAddress,
  type AgentStatus,
  type JobInput,
  type JobOutput,
  type Workspace,
} from '@zombie/contracts';
import { retryDuringOutage } from '@zombie/messaging';
import { quote, type Sandbox } from '@zombie/sandbox';
import type { AgentWorkspace } from '../agent-workspace';
import type { FolderKeeper } from '../folder-keeper';
import { AGENT_FOLDER, AgentTurn, type Start } from './agent-turn';
import type { AgentLinks } from './links';
import { SessionFiles } from './session-files';

/** Well within the time for which the executor waits for an answer. */
const WAIT_MS = 1000;
const LOOK_MS = 60_000;

/** Runs an outside agent's next turn in a checkout that is ready, and saves what it does. */
class Host implements AsyncDisposable {
  private turn: AgentTurn | undefined;
  private readonly closed = new AbortController();
  private readonly orders: Disposable;

  constructor(
    private readonly keeper: FolderKeeper,
    private readonly links: AgentLinks,
    private readonly place: { agent: AgentWorkspace; backEnd: Sandbox; checkout: string; program: readonly string[] },
    /** With the latest snapshot, which the log may not have yet. */
    private workspace: Workspace,
    public session: SessionFiles | undefined,
  ) {
    this.orders = links.takeOrders(ordersAddress(place.checkout), (order) => this.obey(AgentOrder.parse(order)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.closed.abort();
    this.orders[Symbol.dispose]();
    await this.turn?.stop();
  }

  private async obey(order: AgentOrder): Promise<AgentStatus | null> {
    if (order.kind === 'start') this.start(order);
    const { turn } = this;
    if (turn?.order.turn !== order.turn) return null;
    if (order.kind === 'wait') await turn.wait(WAIT_MS);
    const problem = order.kind === 'save' ? await this.stopAndSave(turn, order) : undefined;
    // To its executor, a program that ends with this process is lost.
    if (this.closed.signal.aborted) return null;
    const { snapshot } = this.workspace;
    return { exit: turn.exit, problem, snapshot, session: this.session?.head ?? null, sandbox: this.place.agent.state };
  }

  private start(order: Start): void {
    if (this.turn || this.closed.signal.aborted) return;
    const { keeper, links, place, workspace } = this;
    const { blobs } = keeper.options;
    // The last turn's files serve, unless their last save never reached the log.
    if (this.session?.head?.blob !== order.session?.blob) this.session = undefined;
    const session = async (signal: AbortSignal): Promise<SessionFiles> =>
      (this.session ??= await retryDuringOutage(() => SessionFiles.load(blobs, order.session), signal));
    const turn = (this.turn = new AgentTurn(order, {
      ...{ blobs, program: place.program, session },
      inSandbox: (work) => place.agent.inSandbox(place.backEnd, workspace.plan, work),
      openTunnel: (signal) => links.openTunnel(gatewayAddress(workspace.run, order.turn), signal),
      mask: (text, signal) => keeper.secrets.mask(text, signal),
    }));
    place.agent.sandbox.onGateway = (socket) => turn.carry(socket);
  }

  /** Resolves to why it could not save. */
  private async stopAndSave(
    turn: AgentTurn,
    order: Extract<AgentOrder, { kind: 'save' }>,
  ): Promise<string | undefined> {
    const { signal } = this.closed;
    if (order.stop_after_ms !== undefined) await turn.stop(order.stop_after_ms);
    try {
      return void (await retryDuringOutage(() => this.save(turn, order.with_session), signal));
    } catch (error) {
      return this.keeper.secrets.mask(messageOf(error), signal);
    }
  }

  /** The conversation first: files that are ahead of it are found by looking, and ones that are behind are not. */
  private save({ order, exit }: AgentTurn, withSession: boolean): Promise<void> {
    return this.keeper.inRunFolders(this.workspace, this.closed.signal, async ({ agent }, signal) => {
      // As when a full disk has cleared it away. The turn is then lost.
      if (agent.state?.checkout !== this.place.checkout || !agent.checkout.tree) return this.closed.abort();
      if (withSession && order.sessions)
        await this.session?.save(agent.checkout.home, `${AGENT_FOLDER}/${order.sessions}`);
      const snapshot = await agent.recordTurn(this.workspace.snapshot, exit !== undefined, signal);
      if (snapshot) this.workspace = { ...this.workspace, snapshot };
    });
  }
}

/** The job that makes an outside agent's checkout ready for a turn. */
export async function prepareAgent(
  keeper: FolderKeeper,
  { workspace, program: name }: JobInput<'agent'>,
  signal: AbortSignal,
): Promise<JobOutput<'agent'>> {
  const { links } = keeper.options;
  if (!links) throw new Error('This gate-runner reaches no executor.');
  const backEnd = await keeper.options.sandbox();
  const missing = (where: string): JobOutput<'agent'> => ({
    refusal: { label: 'agent_unavailable', message: `There is no program ${JSON.stringify(name)} ${where}.` },
  });
  const located = backEnd.locate?.(name);
  if (backEnd.locate && !located) return missing("on the gate-runner's PATH");

  return keeper.inRunFolders(workspace, signal, async (folders, signal) => {
    const { agent } = folders;
    const last = agent.guest instanceof Host ? agent.guest : undefined;
    await last?.[Symbol.asyncDispose]();
    agent.sandbox.guestFiles = located?.readOnly ?? [];
    const job = { sandbox: backEnd, plan: workspace.plan, signal };
    await folders.prepareGuest(workspace, job);
    // The folders of $HOME lead PATH, and set-up writes those.
    const script = `PATH=$(echo "$PATH" | tr : '\\n' | grep -v "^$HOME/" | tr '\\n' :)/bin; command -v ${quote(name)}`;
    const path =
      located?.path ??
      (await agent.inSandbox(backEnd, workspace.plan, async (sandbox, config) =>
        (await sandbox.run({ ...config, env: {} }, { script, timeoutMs: LOOK_MS, signal })).stdout.toString().trim(),
      ));
    signal.throwIfAborted();
    const sandbox = agent.state;
    if (!path || !sandbox) return missing("in the sandbox's image");
    const program = located?.interpreter ? [located.interpreter, path] : [path];
    agent.guest = new Host(
      keeper,
      links,
      { agent, backEnd, checkout: sandbox.checkout, program },
      workspace,
      last?.session,
    );
    return { sandbox };
  });
}
