import { z } from 'zod';
import { AgentApi } from './model';
import { BlobRef, Payload } from './payload';
import { SandboxState, Snapshot } from './repo';

/** A program that does the work in place of the built-in agent. For one that the runtime knows, the name is enough. */
export const OutsideAgent = z.object({
  name: z.string(),
  api: AgentApi.optional(),
  /** What to look for on `PATH`. By default, the name. */
  program: z.string().optional(),
  /** A shell script that runs one turn. */
  command: z.string().optional(),
  /** The folder of its conversation files, within the folder that each turn gets. */
  sessions: z.string().optional(),
  /** Fields, types and betas that the gateway does not know, and that cost nothing. */
  no_charge: z.array(z.string()).optional(),
});
export type OutsideAgent = z.infer<typeof OutsideAgent>;

const Turn = z.int().positive();

/** Null for a program that was ended. */
export const AgentExit = z.object({
  exit_code: z.int().nullable().describe('Null if it did not end by itself.'),
  output: z.string().describe('The end of what it printed, or why the sandbox stopped it.'),
});
export type AgentExit = z.infer<typeof AgentExit>;

/** What the executor asks of the gate-runner that has the agent's checkout. Each is safe to repeat. */
export const AgentOrder = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('start'),
    turn: Turn,
    command: z.string(),
    env: z.record(z.string(), z.string()),
    prompt: Payload,
    instructions: Payload,
    /** The task's pictures, by their paths in the agent's folder. */
    files: z.record(z.string(), BlobRef),
    sessions: z.string().optional(),
    /** The last save of its conversation. */
    session: BlobRef.nullable(),
  }),
  /** Answered when the program ends, or after a moment. */
  z.object({ kind: z.literal('wait'), turn: Turn }),
  z.object({
    kind: z.literal('save'),
    turn: Turn,
    with_session: z.boolean(),
    /** The program gets this long to end, and is then killed. */
    stop_after_ms: z.int().nonnegative().optional(),
  }),
]);
export type AgentOrder = z.infer<typeof AgentOrder>;

/** How the turn stands. It has all since the turn began, so an answer that is lost loses nothing. */
export const AgentStatus = z.object({
  exit: AgentExit.optional(),
  /** Why the save that was ordered failed. */
  problem: z.string().optional(),
  snapshot: Snapshot.nullable(),
  session: BlobRef.nullable(),
  sandbox: SandboxState.optional(),
});
export type AgentStatus = z.infer<typeof AgentStatus>;

/** Where the gate-runner that has this checkout takes orders, and where the executor serves a turn's gateway. */
export const ordersAddress = (checkout: string): string => `${checkout}-agent`;
export const gatewayAddress = (run: string, turn: number): string => `${run}-${turn}`;

/** The name under which an outside agent knows the runtime's tools. */
export const OUR_MCP_SERVER = 'zombie';

/** In $HOME. It is made afresh for each turn, so nothing that set-up or a command left there counts as a setting. */
export const AGENT_FOLDER = '.zombie-agent';
