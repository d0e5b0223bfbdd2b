import type { RunRecord } from '@zombie/contracts';
import { call, say, type Script } from '@zombie/scripted-model';

export const write = (path: string, content: string) => call('write_file', { path, content });
export const shell = (command: string, timeout_seconds?: number) => call('shell', { command, timeout_seconds });

/** Writes one file and is done, in every conversation. */
export const oneChange: Script = ({ step }) => (step === 0 ? write('work.txt', 'done\n') : say('Done.'));

/** Without the loops on the base and those of the guard pass, unless the run is a check. */
export const outcomes = (record: RunRecord) =>
  record.gate_loops
    .filter(({ purpose }) => !record.model || purpose === 'gate' || purpose === 'agent')
    .map(({ gate, outcome }) => `${gate} ${outcome}`);
