import { call, say, type Script } from '@zombie/scripted-model';

export const write = (path: string, content: string) => call('write_file', { path, content });
export const shell = (command: string, timeout_seconds?: number) => call('shell', { command, timeout_seconds });

/** Writes one file and is done, in every conversation. */
export const oneChange: Script = ({ step }) => (step === 0 ? write('work.txt', 'done\n') : say('Done.'));

export const outcomes = (record: { gate_loops: { gate: string; outcome: string }[] }) =>
  record.gate_loops.map(({ gate, outcome }) => `${gate} ${outcome}`);
