import type { Command } from 'commander';
import type { Common } from './commands/common';
import { readSettings, type Settings } from './settings';

/** Gives a command its work, which resolves to the exit code. */
export type Action = <Options>(
  command: Command,
  perform: (settings: Settings, options: Options & Common, first: string, second: string) => Promise<number>,
) => Command;

export const actionFor =
  (finish: (exitCode: number) => void): Action =>
  (command, perform) =>
    command.action(async () => {
      const [first = '', second = ''] = command.args;
      finish(
        await perform(readSettings(), command.optsWithGlobals<Parameters<typeof perform>[1] & object>(), first, second),
      );
    });

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
