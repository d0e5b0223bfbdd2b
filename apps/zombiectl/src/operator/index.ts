import type { Command } from 'commander';
import type { Action } from '../action';

export const addOperatorCommands: (program: Command, action: Action) => void = () => undefined;
