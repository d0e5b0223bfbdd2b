import { z } from 'zod';
import { LedgerAnswer, Settlement } from './ledger';
import { MemoryEntry, MemoryOwner } from './memory';
import { RawCall, ToolResult } from './model';
import { Resumes, RunId, ZombieName } from './names';
import { Payload } from './payload';
import { Workspace } from './repo';

/** What the scheduler is told. */
export const Signal = z.discriminatedUnion('kind', [
  /** The zombie was installed, resumed or killed. */
  z.object({ kind: z.literal('changed'), zombie: ZombieName }),
  z.object({ kind: z.literal('continuation'), run: RunId, stage: z.int().positive(), resumes: Resumes }),
  /** The run's inbox has something that must be read even if the run has no holder. */
  z.object({ kind: z.literal('inbox'), run: RunId }),
  /** An executor has started during the provider's outage. */
  z.object({ kind: z.literal('probe'), provider: z.string() }),
  /** The run has ended or waits for an approval, and gives its slot back. */
  z.object({ kind: z.literal('ended'), run: RunId, zombie: ZombieName, resumes: Resumes }),
]);
export type Signal = z.infer<typeof Signal>;

/** Whoever holds this message is the one writer of the run's log. */
export const Work = z.object({
  run: RunId,
  stage: z.int().positive(),
  resumes: Resumes,
  /** It wakes the run from the wait for its provider that the claim of this epoch ended in. */
  wakes: z.int().positive().optional(),
});
export type Work = z.infer<typeof Work>;

/** A run that waits for an approval at the end of this leg, or for its provider after the claim of this epoch. */
export const Parked = z.object({ run: RunId, leg: z.int().nonnegative(), epoch: z.int().positive().optional() });
export type Parked = z.infer<typeof Parked>;

/** Has the scheduler probe a provider for as long as the outage that opened then lasts. */
export const OutageTimer = z.object({ provider: z.string(), opened_at: z.number() });
export type OutageTimer = z.infer<typeof OutageTimer>;

/** `id` is the same each time that a run asks for the same job. */
export const Job = z.object({
  run: RunId,
  id: z.string().regex(/^[a-z0-9-]+$/),
  kind: z.enum([
    'inspect',
    'setup',
    'tool',
    'agent',
    'record',
    'gate',
    'guard',
    'diff',
    'checks',
    'rejoin',
    'update',
    'resolution',
    'commit',
    'push',
  ]),
  input: z.unknown(),
});
export type Job = z.infer<typeof Job>;

export const JobResult = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('done'), output: z.unknown() }),
  /** It may have begun, left no outcome, and is not safe to repeat. */
  z.object({ kind: z.literal('interrupted') }),
  z.object({ kind: z.literal('failed'), message: z.string() }),
]);
export type JobResult = z.infer<typeof JobResult>;

/** What others want from a run. Only its holder turns that into events. */
export const InboxMessage = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('cancel'), actor: z.string() }),
  z.object({ kind: z.literal('steer'), id: z.string(), actor: z.string(), text: z.string() }),
  /** A later delivery of the run's group. */
  z.object({ kind: z.literal('delivery'), payload: Payload }),
]);
export type InboxMessage = z.infer<typeof InboxMessage>;

export interface Rpc<Request extends z.ZodType, Reply extends z.ZodType> {
  subject: string;
  request: Request;
  reply: Reply;
}

/** Every request and reply between services. Each is safe to repeat. */
export const rpc = {
  settle: { subject: 'zombie.rpc.ledger.settle', request: Settlement, reply: LedgerAnswer },
  memoryTool: {
    subject: 'zombie.rpc.memory.tool',
    /** `number` is the call's place in its run, so a repeat has the same one. */
    request: z.object({ owner: MemoryOwner, number: z.int().positive(), call: RawCall }),
    reply: ToolResult,
  },
  saveCheckpoint: {
    subject: 'zombie.rpc.memory.save-checkpoint',
    request: z.object({ owner: MemoryOwner, id: z.string(), summary: z.string() }),
    reply: MemoryEntry.pick({ stored_at: true }),
  },
  noteIndex: {
    subject: 'zombie.rpc.memory.index',
    request: z.object({ owner: MemoryOwner, stage: z.int() }),
    reply: z.object({ text: z.string() }),
  },
  recall: {
    subject: 'zombie.rpc.memory.recall',
    request: z.object({ owner: MemoryOwner, key: z.string() }),
    reply: z.object({ entry: MemoryEntry.nullable() }),
  },
  diff: {
    subject: 'zombie.rpc.gate-runner.diff',
    request: Workspace.extend({ first: z.array(z.string()).optional() }),
    reply: Payload,
  },
  /** For a cancel that a full disk keeps from being stored. */
  freeCheckout: {
    subject: 'zombie.rpc.gate-runner.free-checkout',
    request: z.object({ run: RunId }),
    reply: z.object({}),
  },
  /** Why the executor cannot call a model, if it cannot. */
  modelAccess: {
    subject: 'zombie.rpc.executor.model-access',
    request: z.object({ model: z.string().optional() }),
    reply: z.object({ problem: z.string().nullable() }),
  },
} as const satisfies Record<string, Rpc<z.ZodType, z.ZodType>>;
