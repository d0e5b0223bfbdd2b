import { promptTokens, toDollars } from '@zombie/budget';
import type { EventBody, EventData } from '@zombie/log';
import { providerOf } from '@zombie/models';
import { decisionOf, evolve, modelOf, openCall, present, type RunState } from '@zombie/run';
import type { Attributes } from '@zombie/telemetry';
import { OfferedTools } from './offered-tools';

type Part =
  | ('run' | 'stage' | 'side' | 'turn' | 'delivery')
  | ('line' | 'setup' | 'budget' | 'approval' | 'chat' | 'tool' | 'gate');

interface OpenSpan {
  part: Part;
  /** Derives from the place of the event that began it. */
  key: string;
  /** Undefined for a child of the trace's root. */
  parent: string | undefined;
  name: string;
  kind?: 'CLIENT';
  began: string;
  attributes: Attributes;
  error?: string;
  /** The id of a tool's call, or the number of a request. */
  id?: string | number;
  /** An outside agent's own work, which the runtime only sees go by. */
  isRelayed?: boolean;
}

export type EndedSpan = OpenSpan & { ended: string };

/** These have not failed if what is around them ends first. */
const ENDS_QUIETLY: readonly Part[] = ['line', 'budget', 'delivery'];

/** Requests, calls and waits for money lie side by side, in the innermost of these. */
const HOLDS_STEPS: readonly Part[] = ['run', 'stage', 'side', 'turn', 'delivery'];

const usageOf = ({ usage }: EventData<'model_replied'>): Attributes => ({
  'gen_ai.usage.input_tokens': promptTokens(usage),
  'gen_ai.usage.cache_read.input_tokens': usage.cache_read_tokens,
  'gen_ai.usage.cache_write.input_tokens': usage.cache_write_tokens,
  'gen_ai.usage.output_tokens': usage.output_tokens,
});

/**
 * Folds a run's log into spans, so that they hold what the log holds whichever worker wrote it. It takes names, counts
 * and outcomes from events, and never their text.
 */
export class Spans {
  /** In the order in which they began. */
  private readonly open: OpenSpan[] = [];
  private readonly offered = new OfferedTools();
  private readonly ended: EndedSpan[] = [];
  private folded: RunState | undefined;
  private previous: EventBody['type'] | undefined;
  private seq = 0;
  private at = '';

  /** The key of the innermost open span of the runtime's own. */
  get current(): string | undefined {
    return this.innermost?.key;
  }

  /** Those that have ended since the last call. */
  take(): EndedSpan[] {
    return this.ended.splice(0);
  }

  add(event: EventBody, at: string): void {
    this.seq++;
    this.at = at;
    this.folded = evolve(this.folded, { ...event, at });
    this.apply(event);
    // Not at `stage_started`, since a fork inherits a stage that is open.
    if (this.folded.conversation.stage && !this.isOpen('stage')) this.beginStage(this.folded.conversation.stage.number);
    this.previous = event.type;
  }

  private get state(): RunState {
    return present(this.folded, 'beginning');
  }

  private get innermost(): OpenSpan | undefined {
    return this.open.findLast(({ isRelayed }) => !isRelayed);
  }

  private get holder(): string | undefined {
    return this.open.findLast(({ part }) => HOLDS_STEPS.includes(part))?.key;
  }

  private genAi(asked?: string): Attributes {
    const { run, agent } = this.state.request;
    const model = asked ?? (agent ? modelOf(this.state).id : undefined);
    return {
      'gen_ai.provider.name': model && providerOf(model),
      'gen_ai.request.model': model,
      'gen_ai.conversation.id': run,
    };
  }

  private apply({ type, data }: EventBody): void {
    const { profile } = this.state.request;
    switch (type) {
      case 'run_requested':
      case 'run_resumed':
        this.begin('run', `run ${profile.name}`, { 'zombie.run.resumes': 'number' in data ? data.number : 0 });
        return this.begin('line', 'wait in line');
      case 'run_claimed':
        this.wake();
        return this.end('line');
      case 'run_ended':
        // The agent had nothing to hand over.
        if (this.previous === 'stage_ended' && this.open.at(-1)?.part === 'delivery') this.open.pop();
        return this.end('run', data.failure_label, { 'zombie.run.status': data.status });
      case 'setup_started':
        return this.begin('setup', 'setup');
      case 'setup_finished':
        return this.end('setup', data.execution?.outcome === 'FAIL' ? 'setup_failed' : null);
      case 'run_refused':
        return this.end('setup', data.label);

      case 'stage_ended': {
        const failed = data.ended === 'error' || data.ended === 'budget_breach';
        this.end('stage', failed ? data.ended : null, { 'zombie.stage.ended': data.ended });
        return data.ended === 'finished' ? this.begin('delivery', 'deliver') : undefined;
      }
      case 'side_started': {
        const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': data.role };
        return this.begin('side', `invoke_agent ${data.role}`, { ...this.genAi(), ...attributes });
      }
      case 'side_ended':
        return this.end('side', data.problem ? 'no_result' : null);
      case 'agent_started': {
        const name = profile.agent?.name;
        const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name };
        return this.begin('turn', `invoke_agent ${name}`, { ...this.genAi(), ...attributes, 'zombie.turn': data.turn });
      }
      case 'agent_ended': {
        const isQuiet = data.how === 'stopped' || this.state.conversation.stage?.answered;
        const attributes = { 'zombie.turn.ended': data.how, 'process.exit.code': data.exit_code ?? undefined };
        return this.end('turn', isQuiet ? null : data.how === 'lost' ? 'lost' : 'no_answer', attributes);
      }
      case 'allowance_awaited':
        return this.isOpen('budget') ? undefined : this.begin('budget', 'wait for budget', {}, { parent: this.holder });
      case 'allowance_held':
      case 'allowance_returned':
      case 'budget_breach':
        return this.end('budget');

      case 'model_requested': {
        const { request, relayed, max_tokens } = data;
        const model = relayed?.model ?? modelOf(this.state).id;
        const attributes = {
          'gen_ai.operation.name': 'chat',
          'gen_ai.request.max_tokens': max_tokens,
          'zombie.request.by': relayed?.by,
        };
        if (relayed) this.offered.add(relayed);
        const place = { kind: 'CLIENT', id: request, parent: this.holder, isRelayed: relayed !== undefined } as const;
        return this.begin('chat', `chat ${model}`, { ...this.genAi(model), ...attributes }, place);
      }
      case 'model_replied':
        return this.close(this.find('chat', data.request), null, {
          ...usageOf(data),
          'gen_ai.response.finish_reasons': [data.provider_stop],
          'zombie.cost_estimated': data.estimated,
          'zombie.cost_dollars': toDollars(data.cost_nanos),
        });
      case 'model_failed':
        return this.close(this.find('chat', data.request), String(data.status ?? data.cause), {
          'zombie.cost_dollars': toDollars(data.cost_nanos),
          'zombie.cost_estimated': data.estimated,
        });

      case 'approval_requested': {
        const attributes = { 'zombie.approval': data.id, 'gen_ai.tool.name': data.tool };
        // It outlasts an outside agent's turn.
        const parent = this.open.findLast(({ part }) => part === 'stage')?.key;
        return this.begin('approval', 'wait for approval', attributes, { parent });
      }
      case 'tool_started':
        return this.beginTool(data.name, data.call_id, openCall(this.state, data.call_id).isOwn);
      case 'tool_finished': {
        const started = (): OpenSpan | undefined => this.find('tool', data.call_id) ?? this.find('tool', undefined);
        // A call that was refused has no start, and that of `run_gate` has no id.
        if (!started()) this.beginTool(data.name);
        return this.close(started(), data.is_error ? 'tool_error' : null, { 'gen_ai.tool.call.id': data.call_id });
      }
      case 'gate_started':
        if (data.purpose === 'agent') this.beginTool('run_gate');
        return this.begin('gate', `gate ${data.gate}`, {
          'zombie.gate': data.gate,
          'zombie.gate.purpose': data.purpose,
        });
      case 'gate_finished':
        return this.end('gate', data.outcome === 'FAIL' ? 'gate_failed' : null, {
          'zombie.gate.outcome': data.outcome,
          'process.exit.code': data.exit_code ?? undefined,
        });
      case 'repair_requested':
        return this.count('zombie.stage.repairs');
      case 'fault_recorded':
        return this.count('zombie.faults');

      case 'push_finished':
      case 'pull_request_finished': {
        const delivery = this.innermost;
        if (delivery && data.problem) delivery.error = type === 'push_finished' ? 'push_failed' : 'pull_request_failed';
        return;
      }
      default:
    }
  }

  private begin(part: Part, name: string, more: Attributes = {}, place: Partial<OpenSpan> = {}): void {
    const attributes = { 'zombie.run': this.state.request.run, ...more };
    this.open.push({
      part,
      key: `${part}-${this.seq}`,
      parent: this.current,
      name,
      began: this.at,
      attributes,
      ...place,
    });
  }

  /** Some servers give several calls one id. Those are taken in order. */
  private find(part: 'chat' | 'tool', id: OpenSpan['id']): OpenSpan | undefined {
    const { holder } = this;
    return this.open.find((span) => span.part === part && span.id === id && span.parent === holder);
  }

  /** No holder writes a decision, so the wait for it is ended by the next claim, whose worker exports it. */
  private wake(): void {
    const decision = decisionOf(this.state);
    if (!decision || !this.isOpen('approval')) return;
    const claimedAt = this.at;
    this.at = decision.decided_at;
    this.end('approval', null, { 'zombie.approval.status': decision.status });
    this.begin('line', 'wait in line');
    this.at = claimedAt;
  }

  private isOpen(part: Part): boolean {
    return this.open.some((span) => span.part === part);
  }

  private beginStage(number: number): void {
    const { name } = this.state.request.profile;
    const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name, 'zombie.stage': number };
    this.begin('stage', `invoke_agent ${name}`, { ...this.genAi(), ...attributes });
  }

  /** A name that is no tool's is the model's own text. */
  private beginTool(given: string, id?: string, isRelayed = false): void {
    const isOffered = isRelayed
      ? this.offered.has(given)
      : this.state.transcript.prompt?.tools.some((tool) => tool.name === given);
    const name = isOffered ? given : 'unknown';
    const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name };
    this.begin('tool', `execute_tool ${name}`, attributes, { parent: this.holder, id, isRelayed });
  }

  private count(attribute: string): void {
    const attributes = this.innermost?.attributes;
    if (attributes) attributes[attribute] = Number(attributes[attribute] ?? 0) + 1;
  }

  private end(part: Part, error?: string | null, more?: Attributes): void {
    this.close(
      this.open.findLast((span) => span.part === part),
      error,
      more,
    );
  }

  /** Also ends what is still open inside it, as after a cancel. */
  private close(span: OpenSpan | undefined, error?: string | null, more: Attributes = {}): void {
    if (!span) return;
    for (const cut of this.open.filter(({ parent }) => parent === span.key).reverse()) {
      this.close(cut, ENDS_QUIETLY.includes(cut.part) ? cut.error : 'interrupted');
    }
    this.open.splice(this.open.indexOf(span), 1);
    this.ended.push({
      ...span,
      attributes: { ...span.attributes, ...more },
      error: error ?? undefined,
      ended: this.at,
    });
  }
}
