import { createHmac, randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import {
  API_MODELS,
  attachedFiles,
  awaitsApproval,
  instructionsFor,
  longestSilenceMs,
  programOf,
  servesModel,
  wireName,
  type Program,
} from '@zombie/agents';
import { hasHourCachePrice, promptTokens } from '@zombie/budget';
import { BadInput, gatewayAddress, toPayload, type AgentApi, type ModelSpec, type Relay } from '@zombie/contracts';
import { Fenced, type EventStore } from '@zombie/event-store';
import { RequestHistory, Unpriced, type AgentRequest, type Reading } from '@zombie/gateway';
import { retryDuringOutage, type Bus } from '@zombie/messaging';
import { modelOf, present, windowOf, type RunState } from '@zombie/run';
import type { ExecutorSecrets } from '../secrets';
import type { ExecutorSettings } from '../settings';
import { Gateway } from './gateway';
import { RemoteProgram } from './program';
import { Relayer } from './relay';
import { RuntimeTools } from './runtime-tools';
import { Writer, type Holder } from './writer';

/** An agent whose requests are turned away ends by itself well within this. */
const GRACE_MS = 3000;
const REFUSALS_LOGGED = 20;
const INLINE_BYTES = 64 * 1024;

export interface TurnSignals {
  /** The run is cancelled or out of time. */
  stop: AbortSignal;
  /** This process is stopping. The program is left running for the next holder. */
  draining: AbortSignal;
}

/** Runs the turns of one run's outside agent, for as long as this worker holds the run. */
export class OutsideTurns {
  private history: RequestHistory | undefined;
  private readonly models = new Map<string, ModelSpec>();

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly secrets: ExecutorSecrets,
    private readonly settings: ExecutorSettings,
  ) {}

  /** Ends with no request open. The turn is over, unless this process is stopping. */
  async run(holder: Holder, relay: Relay, { stop, draining }: TurnSignals): Promise<void> {
    const { request, outside } = holder.state();
    const program = present(request.profile.agent && programOf(request.profile.agent), 'outside agent');
    const turn = outside.turn?.number ?? outside.turns + 1;
    if (!outside.turn)
      holder.add({ type: 'agent_started', data: { turn, session_id: outside.sessionId ?? randomUUID() } });
    await holder.commit();
    const reading = { api: program.api, noCharge: program.no_charge ?? [] };
    const history = (this.history ??= await this.restored(holder.state(), reading));
    // Any holder of the run can work it out, and it is in no log.
    const token = `zr-${createHmac('sha256', this.settings.vaultKey()).update(gatewayAddress(request.run, turn)).digest('hex')}`;

    const writer = new Writer(holder);
    const remote = new RemoteProgram(this.bus, writer);
    const stopped = AbortSignal.any([stop, writer.signal]);
    const leaving = AbortSignal.any([stopped, draining]);
    setMaxListeners(0, stopped);
    const relayer = new Relayer(writer, history, relay, leaving, () => remote.saveSoon());
    // The agent never got the answer to that call, and must not make it again unknowing.
    if (holder.state().calls.open.some(({ isOwn }) => !isOwn)) relayer.closedFor = 'the runtime was interrupted';
    const mask = (): Promise<Reading['mask']> => retryDuringOutage(() => this.secrets.mask(), leaving);
    let refusals = 0;
    const gateway = new Gateway({
      ...{ ...reading, token, history, mask, signal: stopped },
      tools: new RuntimeTools(writer, this.bus.blobs, {
        ...{ signal: stopped, mask },
        closedFor: () => relayer.closedFor,
        save: () => remote.save(),
      }),
      modelFor: (read) => this.modelFor(writer.state, read),
      relay: (exchange) => relayer.serve(exchange),
      onUnheard: () => void (relayer.closedFor ??= 'a result did not reach the agent'),
      onRefusal: (data) =>
        writer.record(() => (refusals++ < REFUSALS_LOGGED ? [{ type: 'request_refused', data }] : [])),
      onFault: (error) => (draining.aborted && !(error instanceof Fenced) ? undefined : writer.fail(error)),
    });

    try {
      using _ = this.bus.tunnels.serve(gatewayAddress(request.run, turn), (connection) => gateway.accept(connection));
      await remote.start(await this.startOrder(holder.state(), program, token), leaving);
      while (!remote.exit && !remote.isLost && !leaving.aborted) {
        if (awaitsApproval(writer.state)) relayer.closedFor ??= 'a call waits for approval';
        if (gateway.isIdle && Date.now() - gateway.lastHeardAt > longestSilenceMs(writer.state))
          relayer.closedFor ??= 'it is silent';
        if (relayer.closedFor && gateway.isIdle) await remote.saveLast(GRACE_MS);
        else await remote.wait(leaving);
      }
    } catch (error) {
      writer.fail(error);
    }
    await gateway.close();
    await remote.saveLast(stop.aborted ? 0 : undefined).catch((error: unknown) => writer.fail(error));
    await writer.close();

    if (remote.isLost) return holder.add({ type: 'agent_ended', data: { how: 'lost', exit_code: null, output: '' } });
    if (!remote.exit) return;
    const how = stop.aborted || relayer.closedFor ? 'stopped' : 'exited';
    holder.add({ type: 'agent_ended', data: { how, ...remote.exit } });
  }

  private async restored({ request, money }: RunState, reading: Omit<Reading, 'mask'>): Promise<RequestHistory> {
    const history = new RequestHistory();
    if (money.requests === 0) return history;
    const add = history.restorer(reading);
    for await (const { type, data } of this.events.read(request.run)) {
      if (type === 'model_requested' && data.relayed) add(data.request, data.relayed);
      if (type === 'model_replied' && !data.estimated) history.answered(data.request, promptTokens(data.usage));
    }
    return history;
  }

  private async startOrder(
    state: RunState,
    program: Program,
    token: string,
  ): Promise<Parameters<RemoteProgram['start']>[0]> {
    const { untold, session, sessionId } = state.outside;
    const model = modelOf(state);
    const env = {
      AGENT_TOKEN: token,
      AGENT_MODEL: wireName(program.api, model),
      AGENT_EFFORT: model.effort ?? '',
      AGENT_CONTEXT_TOKENS: String(windowOf(state).cap),
      AGENT_SESSION_ID: sessionId ?? '',
    };
    const files = Object.fromEntries(
      attachedFiles(state.request).map(({ path, blob, bytes }) => [path, { blob, bytes }]),
    );
    const prompt = await toPayload(this.bus.blobs, untold.join('\n\n'), INLINE_BYTES);
    const instructions = await toPayload(this.bus.blobs, instructionsFor(state), INLINE_BYTES);
    return { command: program.command, sessions: program.sessions, env, prompt, instructions, session, files };
  }

  /** The run's own model has the prices that it was bound to. Agents also ask smaller ones, for side calls. */
  private async modelFor(state: RunState, { api, model: name, traits, items }: AgentRequest): Promise<ModelSpec> {
    const own = modelOf(state);
    const model = name === wireName(api, own) ? own : (this.models.get(name) ?? (await this.load(api, name)));
    if (![traits, ...items].some(({ asksForAnHour }) => asksForAnHour)) return model;
    if (hasHourCachePrice(model)) return { ...model, cache_ttl: '1h' };
    throw new Unpriced(
      `The request has a cache lifetime of "1h", and ${model.id} has no cache_write_1h in models.yaml.`,
    );
  }

  private async load(api: AgentApi, name: string): Promise<ModelSpec> {
    const id = API_MODELS[api].prefix + name;
    const model = await this.settings.loadModel?.(id).catch((error: unknown) => {
      if (!(error instanceof BadInput)) throw error;
    });
    if (!model || !servesModel(api, id)) {
      throw new Unpriced(
        `The model ${JSON.stringify(id)} has no known price. To allow it, add it to the executor's models.yaml.`,
      );
    }
    this.models.set(name, model);
    return model;
  }
}
