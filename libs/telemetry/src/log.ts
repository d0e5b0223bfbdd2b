import { escapeControls } from '@zombie/contracts';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

export type Log = Logger;

/** JSON lines, to stderr or appended to a file. */
export const createLog = (level: 'info' | 'warn', file?: string): Log =>
  pino(
    { level, timestamp: stdTimeFunctions.isoTime, hooks: { streamWrite: escapeControls } },
    destination({ dest: file ?? 2, sync: true, mode: 0o600 }),
  );
