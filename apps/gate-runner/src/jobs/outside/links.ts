import type { Duplex } from 'node:stream';

/** How outside agents and their executors reach each other. */
export interface AgentLinks {
  /** Until it is disposed of. */
  takeOrders(address: string, obey: (order: unknown) => Promise<unknown>): Disposable;
  openTunnel(address: string, signal: AbortSignal): Promise<Duplex>;
}
