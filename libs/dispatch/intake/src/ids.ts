import { createHash, randomUUID } from 'node:crypto';

export const digestOf = (...parts: readonly unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex');

export const idFor = (prefix: string, ...parts: readonly string[]): string =>
  `${prefix}_${BigInt(`0x${digestOf(...parts)}`)
    .toString(36)
    .padStart(20, '0')
    .slice(-20)}`;

/** One trigger, one run: the same zombie, source and identity always give the same id. With no identity it is new. */
export const runIdFor = (zombie: string, source: string, identity: string = randomUUID()): string =>
  idFor('run', zombie, source, identity);
