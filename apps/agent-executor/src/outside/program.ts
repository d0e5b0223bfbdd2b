import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { AgentStatus, ordersAddress, type AgentExit, type AgentOrder } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import type { Bus } from '@zombie/messaging';
import { present, type RunState } from '@zombie/run';
import AsyncLock from 'async-lock';
import type { Writer } from './writer';

/** A gate-runner that has not answered for this long, and for more than one order, is gone. */
const LOST_MS = 3000;
const ASK_AGAIN_MS = 200;
const ANSWER_MS = { start: 60_000, wait: 5000, save: 10 * 60_000 };
/** By then an agent has written its last step to its conversation files. Quick steps share a save. */
const SAVE_AFTER_MS = 300;
/** On a busy machine it has not, and a long request or command would leave that step unsaved. */
const SAVE_AGAIN_MS = 3000;

function savedEvents({ workspace, outside }: RunState, { snapshot, session, sandbox }: AgentStatus): EventBody[] {
  const data = {
    ...(snapshot && snapshot.changes.blob !== workspace.snapshot?.changes.blob && { snapshot }),
    ...(session && session.blob !== outside.session?.blob && { session: { pack: session } }),
    ...(sandbox && !isDeepStrictEqual(sandbox, workspace.sandbox) && { sandbox }),
  };
  return Object.keys(data).length > 0 ? [{ type: 'agent_saved', data }] : [];
}

/** The agent's program, as its gate-runner reports it. */
export class RemoteProgram {
  exit: AgentExit | undefined;
  private readonly lost = new AbortController();
  private readonly address: string;
  private readonly turn: number;
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private timer: NodeJS.Timeout | undefined;
  private again: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly writer: Writer,
  ) {
    this.address = ordersAddress(present(writer.state.workspace.sandbox, 'sandbox').checkout);
    this.turn = present(writer.state.outside.turn, 'turn of the agent').number;
  }

  get isLost(): boolean {
    return this.lost.signal.aborted;
  }

  /** A program that is running is not started again. */
  async start(
    order: Omit<Extract<AgentOrder, { kind: 'start' }>, 'kind' | 'turn'>,
    signal: AbortSignal,
  ): Promise<void> {
    await this.ask({ ...order, kind: 'start', turn: this.turn }, signal);
  }

  /** For a moment, or until it has ended. */
  async wait(signal: AbortSignal): Promise<void> {
    await this.ask({ kind: 'wait', turn: this.turn }, signal);
  }

  saveSoon(): void {
    const save = (): void => void this.save().catch((error: unknown) => this.writer.fail(error));
    this.timer ??= setTimeout(save, SAVE_AFTER_MS);
    clearTimeout(this.again);
    this.again = setTimeout(save, SAVE_AGAIN_MS);
  }

  /** With `stop_after_ms`, the program is ended first. Resolves to why it failed, which a later save may mend. */
  save(stop_after_ms?: number): Promise<string | undefined> {
    return this.lock.acquire('save', async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const with_session = Boolean(this.writer.state.outside.turn?.replies);
      const status = await this.ask({ kind: 'save', turn: this.turn, with_session, stop_after_ms }, this.writer.signal);
      if (status) await this.writer.record((state) => savedEvents(state, status));
      return status?.problem;
    });
  }

  /** The last save. A gate-runner that dies meanwhile is noticed by the waits beside it. */
  async saveLast(stop_after_ms?: number): Promise<void> {
    clearTimeout(this.again);
    const saved = new AbortController();
    const watching = (async () => {
      while (!saved.signal.aborted && !this.isLost) {
        await sleep(LOST_MS, undefined, { signal: saved.signal }).then(
          () => this.wait(saved.signal),
          () => undefined,
        );
      }
    })();
    const problem = await this.save(stop_after_ms).finally(() => saved.abort());
    await watching;
    if (problem) throw new Error(`The agent's work could not be saved: ${problem}`);
  }

  private async ask(order: AgentOrder, given: AbortSignal): Promise<AgentStatus | undefined> {
    const signal = AbortSignal.any([given, this.lost.signal]);
    for (let silentSince: number | undefined; !signal.aborted;) {
      const answer = await this.bus.direct.ask(this.address, order, ANSWER_MS[order.kind], signal);
      if (answer) {
        const status = AgentStatus.parse(answer);
        this.exit ??= status.exit;
        return status;
      }
      if (signal.aborted) break;
      if (Date.now() - (silentSince ??= Date.now()) >= LOST_MS) this.lost.abort();
      else await sleep(ASK_AGAIN_MS);
    }
    return undefined;
  }
}
