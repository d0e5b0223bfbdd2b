import { toDollars } from '@zombie/budget';
import type { RunRequest } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** No valid name has brackets. */
const OTHER = '(other)';

/** Lets the first `most` values of a label through. Names come from users, and each costs Prometheus a series. */
function bounded(most: number): (value: string) => string {
  const seen = new Set<string>();
  return (value) => (seen.has(value) || (seen.size < most && seen.add(value)) ? value : OTHER);
}

interface OpenRun {
  zombie: string;
  model: string;
  /** That of the side conversation which is under way. */
  sideModel?: string;
  /** When it joined its line, and when it left it. */
  queuedAt: number;
  claimedAt?: number;
  /** Those that are open, by their numbers. An outside agent has several at once, to any model. */
  requests: Map<number, { at: number; model: string }>;
  isParked?: boolean;
  /** How long it ran before it was last parked. */
  ranSeconds?: number;
}

const SECONDS = [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600, 14_400];

/** The events that `EventMetrics.add` looks at. */
export const COUNTED: ReadonlySet<string> = new Set<EventBody['type']>([
  'run_requested',
  'run_rebound',
  'run_resumed',
  'run_claimed',
  'run_ended',
  'side_started',
  'side_ended',
  'model_switched',
  'model_requested',
  'model_replied',
  'model_failed',
  'gate_finished',
  'repair_requested',
  'stage_ended',
  'tool_finished',
  'approval_requested',
  'approval_decided',
  'provider_awaited',
]);

/** Folds all runs' events, in the order in which they were stored, into metrics. So every ingress has the same. */
export class EventMetrics {
  private readonly registry = new Registry();
  private readonly runs = new Map<string, OpenRun>();
  private readonly zombies = new Set<string>();
  private readonly label = { zombie: bounded(200), model: bounded(50), gate: bounded(50) };

  private readonly endings = this.counter('runs_ended', 'Endings of runs.', 'status', 'failure_label');
  private readonly stages = this.counter('stages_ended', 'Stages, by how they ended.', 'ended');
  private readonly calls = this.counter('model_calls', 'Model calls.', 'model', 'outcome');
  private readonly tokens = this.counter('tokens', 'Tokens, each under one type.', 'model', 'type');
  private readonly spend = this.counter('spend_dollars', 'What the ledger is charged.', 'model');
  private readonly tools = this.counter('tool_calls', 'Tool calls.', 'outcome');
  private readonly loops = this.counter('gate_loops', 'Executions of gates.', 'gate', 'purpose', 'outcome');
  private readonly decisions = this.counter('approvals_decided', 'Approvals, by what became of them.', 'status');
  private readonly repairs = this.counter('repairs', 'Gate failures handed back to the agent.', 'gate');

  private readonly lineTime = this.histogram('line_wait', 'From joining the line to the first claim.', 'zombie');
  private readonly runTime = this.histogram(
    'run_duration',
    'From the first claim to the ending, less waits for approval.',
    'zombie',
  );
  private readonly modelTime = this.histogram('model_call_duration', 'From request to reply.', 'model');
  private readonly gateTime = this.histogram('gate_duration', "How long a gate's command ran.", 'gate');

  private readonly waiting = this.gauge('runs_waiting', 'Runs in line.');
  private readonly running = this.gauge('runs_running', 'Runs that hold a slot.');
  private readonly pending = this.gauge('approvals_pending', 'Runs that wait for an approval.');
  private readonly oldest = this.gauge('line_oldest_wait_seconds', 'How long the first in line has waited.');

  /** For a run that is about to be resumed: what it is bound to was forgotten at its end. */
  open(run: string, { profile, agent }: RunRequest, queuedAt: number): void {
    const zombie = this.label.zombie(profile.name);
    this.zombies.add(zombie);
    const model = agent ? this.label.model(agent.model.id) : '';
    // Prometheus sees no increase in a series' first value.
    if (agent) this.spend.inc({ zombie, model }, 0);
    this.runs.set(run, { zombie, model, queuedAt, requests: new Map() });
  }

  add(id: string, { type, data }: EventBody, at: number): void {
    const run = this.runs.get(id);
    if (type === 'run_requested' || type === 'run_rebound') return this.open(id, data, run?.queuedAt ?? at);
    if (!run) return;
    const { zombie, sideModel, model: own, requests } = run;
    const request = 'request' in data ? requests.get(data.request) : undefined;
    const model = request?.model ?? sideModel ?? own;
    // The clocks of two machines may differ.
    const since = (start = at): number => Math.max(0, at - start) / 1000;
    switch (type) {
      case 'run_claimed':
        if (run.claimedAt === undefined) this.lineTime.observe({ zombie }, since(run.queuedAt));
        run.claimedAt ??= at;
        return;
      case 'run_ended':
        this.runs.delete(id);
        this.runTime.observe({ zombie }, (run.ranSeconds ?? 0) + since(run.claimedAt));
        return this.endings.inc({ zombie, status: data.status, failure_label: data.failure_label ?? '' });
      case 'model_switched':
        run[sideModel ? 'sideModel' : 'model'] = this.label.model(data.model);
        return this.spend.inc({ zombie, model: this.label.model(data.model) }, 0);
      case 'approval_requested':
        run.ranSeconds = (run.ranSeconds ?? 0) + since(run.claimedAt);
        run.isParked = true;
        return;
      case 'provider_awaited':
        this.runs.set(id, {
          zombie,
          model: own,
          sideModel,
          requests,
          queuedAt: at,
          ranSeconds: (run.ranSeconds ?? 0) + since(run.claimedAt),
        });
        return;
      case 'approval_decided':
        this.runs.set(id, { zombie, model, requests, queuedAt: at, ranSeconds: run.ranSeconds });
        return this.decisions.inc({ zombie, status: data.status });
      case 'stage_ended':
        return this.stages.inc({ zombie, ended: data.ended });
      case 'side_started':
      case 'side_ended':
        run.sideModel = type === 'side_started' ? this.label.model(data.model.id) : undefined;
        return;
      case 'model_requested': {
        const asked = data.relayed ? this.label.model(data.relayed.model) : model;
        requests.set(data.request, { at, model: asked });
        return this.spend.inc({ zombie, model: asked }, 0);
      }
      case 'model_replied':
        requests.delete(data.request);
        this.modelTime.observe({ model }, since(request?.at));
        for (const kind of ['input', 'cache_read', 'cache_write', 'output'] as const) {
          this.tokens.inc({ zombie, model, type: kind }, data.usage[`${kind}_tokens`]);
        }
        this.spend.inc({ zombie, model }, toDollars(data.cost_nanos));
        return this.calls.inc({ zombie, model, outcome: 'replied' });
      case 'model_failed':
        requests.delete(data.request);
        this.spend.inc({ zombie, model }, toDollars(data.cost_nanos));
        return this.calls.inc({ zombie, model, outcome: data.cause });
      case 'tool_finished':
        return this.tools.inc({ zombie, outcome: data.is_error ? 'error' : 'ok' });
      case 'gate_finished': {
        const gate = this.label.gate(data.gate);
        this.gateTime.observe({ gate }, data.duration_ms / 1000);
        return this.loops.inc({ zombie, gate, purpose: data.purpose, outcome: data.outcome });
      }
      case 'repair_requested':
        return this.repairs.inc({ zombie, gate: this.label.gate(data.gate) });
      default:
    }
  }

  text(now: number): Promise<string> {
    const lines = new Map(
      [...this.zombies].map((zombie) => [zombie, { waiting: 0, running: 0, parked: 0, first: now }]),
    );
    for (const { zombie, queuedAt, claimedAt, isParked } of this.runs.values()) {
      const line = lines.get(zombie);
      if (!line) continue;
      line[isParked ? 'parked' : claimedAt === undefined ? 'waiting' : 'running']++;
      if (claimedAt === undefined) line.first = Math.min(line.first, queuedAt);
    }
    for (const [zombie, { waiting, running, parked, first }] of lines) {
      this.waiting.set({ zombie }, waiting);
      this.running.set({ zombie }, running);
      this.pending.set({ zombie }, parked);
      this.oldest.set({ zombie }, (now - first) / 1000);
    }
    return this.registry.metrics();
  }

  private counter(name: string, help: string, ...labels: string[]): Counter {
    return new Counter({
      name: `zombie_${name}_total`,
      help,
      labelNames: ['zombie', ...labels],
      registers: [this.registry],
    });
  }

  private histogram(name: string, help: string, label: string): Histogram {
    const registers = [this.registry];
    return new Histogram({ name: `zombie_${name}_seconds`, help, labelNames: [label], buckets: SECONDS, registers });
  }

  private gauge(name: string, help: string): Gauge {
    return new Gauge({ name: `zombie_${name}`, help, labelNames: ['zombie'], registers: [this.registry] });
  }
}
