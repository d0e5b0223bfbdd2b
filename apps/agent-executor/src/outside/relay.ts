import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { reasonToClose, replyRoom } from '@zombie/agents';
import { promptTokens } from '@zombie/budget';
import type { ModelFailure, ModelOutcome, ModelSpec, Relay } from '@zombie/contracts';
import { bytesOf, DIALECTS, type AgentError, type AgentRequest, type RequestHistory } from '@zombie/gateway';
import type { EventBody, Relayed } from '@zombie/log';
import {
  cutMark,
  excerpt,
  fundedRequest,
  hasFinished,
  modelEvent,
  openStage,
  resultRoom,
  retryDelayMs,
  windowFor,
  type RunState,
} from '@zombie/run';
import type { Holder, Writer } from './writer';

/** The version of `bodyOf`, by which a relayed request is rebuilt. */
const RENDERER = 1;
/** A longer wait is the agent's to make, or the run's. */
const LONGEST_RETRY_MS = 10_000;

/** One request of the agent's, vetted and priced, and the way to answer it. */
export interface Exchange extends Pick<Relayed, 'by' | 'betas'> {
  request: AgentRequest;
  model: ModelSpec;
  headers: Record<string, string>;
  pass(text: string): void;
  hasBegun(): boolean;
  /** Fires when nobody waits for the reply any more. */
  signal: AbortSignal;
}

type Admitted = { id: number; body: Buffer; maxTokens: number };

/** The results that a request brings for the agent's own calls. */
function resultEvents(state: RunState, { results }: AgentRequest): EventBody[] {
  const byId = new Map(results.map((result) => [result.call_id, result]));
  return state.calls.open.flatMap(({ id, name, isOwn }): EventBody[] => {
    const result = isOwn && byId.get(id);
    if (!result) return [];
    return [
      { type: 'tool_finished', data: { ...result, name, text: excerpt(result.text, resultRoom(state), cutMark) } },
    ];
  });
}

const errorFor = ({ cause, trouble, status, message }: ModelFailure): AgentError => ({
  status: status && status >= 400 ? status : cause !== 'transient' ? 400 : trouble === 'overload' ? 529 : 502,
  message,
  isOverflow: cause === 'overflow',
});

/** Holds each request at its worst case, logs it, sends it, and settles it from the usage that comes back. */
export class Relayer {
  /** Why no more requests are taken in this turn. */
  closedFor: string | undefined;
  private isAsking = false;
  private readonly endings = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly writer: Writer,
    private readonly history: RequestHistory,
    private readonly relay: Relay,
    /** Gives up a wait for the ledger. The allowance is in doubt after that, so it is only for the end of the step. */
    private readonly leaving: AbortSignal,
    private readonly onProgress: () => void,
  ) {}

  /** Resolves to the error for the agent, unless it has its reply. */
  async serve(exchange: Exchange): Promise<AgentError | undefined> {
    const { writer } = this;
    const { request, model, headers, signal } = exchange;
    await writer.exclusively(async (holder) => {
      holder.add(...resultEvents(holder.state(), request));
      await holder.readInbox();
      writer.commitSoon();
    });
    this.onProgress();
    for (;;) {
      const admitted = await this.admit(exchange);
      if (!admitted) return this.closed(request);
      const { id, body, maxTokens } = admitted;
      const call = { model: model.id, body, headers, maxTokens, isStreamed: request.isStreamed };
      const outcome = await this.relay(
        { ...call, asksForAnHour: !!model.cache_ttl },
        (text) => exchange.pass(text),
        signal,
      );
      const delayMs = await writer.exclusively((holder) => this.settle(holder, id, outcome, model));
      if ('reply' in outcome) return undefined;
      if ((this.closedFor ??= reasonToClose(writer.state, false))) return this.closed(request);
      if (exchange.hasBegun() || delayMs > LONGEST_RETRY_MS || signal.aborted) return errorFor(outcome.failure);
      // Some agents give up at the first 429.
      await sleep(delayMs * (1 + Math.random() / 4), undefined, { signal }).catch(() => undefined);
    }
  }

  private closed({ api }: AgentRequest): AgentError {
    const message = `The runtime has ended this turn: ${this.closedFor ?? 'the agent has gone'}.`;
    return { status: DIALECTS[api].finalStatus, message };
  }

  /** Undefined if the request is not to leave. */
  private async admit(exchange: Exchange): Promise<Admitted | undefined> {
    for (;;) {
      const admitted = await this.writer.exclusively((holder) => this.fund(holder, exchange));
      if (!admitted || 'id' in admitted) return admitted;
      await admitted.room;
    }
  }

  private async fund(holder: Holder, exchange: Exchange): Promise<Admitted | { room: Promise<unknown> } | undefined> {
    const { request, model, by, betas, signal } = exchange;
    const { delta, inputBound } = this.history.compare(request, model);
    for (let hasAsked = false; ; hasAsked = true) {
      // An ask that was given up may have closed the hold.
      if (this.isAsking || this.leaving.aborted) throw new Error('The turn is being left.');
      const state = holder.state();
      if ((this.closedFor ??= reasonToClose(state, by === 'agent')) || signal.aborted) return undefined;
      const wanted = Math.max(request.leastOutput, Math.min(request.limit ?? Infinity, replyRoom(state, model)));
      const least = Math.max(request.leastOutput, Math.min(wanted, windowFor(state.request.profile, model).minOutput));
      const step = fundedRequest(state, { inputBound, wanted, least }, model);
      if (step.kind === 'call_model') {
        const [id, { maxTokens }] = [state.money.requests + 1, step];
        const body = bytesOf(request, maxTokens);
        const data = {
          ...{ request: id, max_tokens: maxTokens, input_bound: inputBound, worst_case_nanos: step.worstCaseNanos },
          ...{ request_hash: createHash('sha256').update(body).digest('hex'), renderer: RENDERER },
          relayed: { api: request.api, model: model.id, by, betas, ...delta },
        };
        holder.add({ type: 'model_requested', data });
        this.history.add(id, delta, () => request);
        await holder.commit();
        await holder.confirm();
        return { id, body, maxTokens };
      }
      // A request that ends gives back most of its worst case.
      if (hasAsked && state.money.open.length > 0) {
        return { room: once(this.endings, 'ended', { signal }).catch(() => undefined) };
      }
      await holder.commit();
      this.isAsking = true;
      const answer = await holder.perform(step, this.leaving);
      this.isAsking = false;
      // Work that is finished does not fail for want of a closing word.
      const isSpared = answer[0]?.type === 'budget_breach' && hasFinished(holder.state());
      if (isSpared) this.closedFor = 'the work is finished';
      holder.add(...(isSpared ? [{ type: 'allowance_returned', data: {} } as const] : answer));
    }
  }

  /** Gives the pause before the request may be made again, which has no end if it may not. */
  private settle(holder: Holder, id: number, outcome: ModelOutcome, model: ModelSpec): number {
    const before = holder.state().calls.open.length;
    holder.add(modelEvent(holder.state(), id, outcome, model));
    const made = holder.state().calls.open.slice(before);
    holder.add(...made.map(({ id: call_id, name }): EventBody => ({ type: 'tool_started', data: { call_id, name } })));
    if ('reply' in outcome && !outcome.reply.estimated) this.history.answered(id, promptTokens(outcome.reply.usage));
    this.writer.commitSoon();
    this.endings.emit('ended');
    this.onProgress();
    const stage = openStage(holder.state());
    return stage.retryAfter ? retryDelayMs(stage.retryAfter, stage) : Infinity;
  }
}
