import {
  AGENT_FOLDER,
  AgentOrder,
  gatewayAddress,
  messageOf,
  ordersAddress,
  type AgentStatus,
  type Workspace,
} from '@zombie/contracts';
import { retryDuringOutage } from '@zombie/messaging';
import type { Sandbox } from '@zombie/sandbox';
import type { AgentWorkspace } from '../agent-workspace';
import type { FolderKeeper } from '../folder-keeper';
import { AgentTurn, type Start } from './agent-turn';
import type { AgentLinks } from './links';
import { SessionFiles } from './session-files';

/** Well within the time for which the executor waits for an answer. */
const WAIT_MS = 1000;

/** Runs an outside agent's next turn in a checkout that is ready, and saves what it does. */
export class AgentHost implements AsyncDisposable {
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
