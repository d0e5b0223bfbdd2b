/** In the order in which they stop: each may still need those after it. */
export const SERVICES = ['agent-executor', 'gate-runner', 'scheduler', 'budget-ledger', 'memory', 'ingress'] as const;
export type ServiceName = (typeof SERVICES)[number];
