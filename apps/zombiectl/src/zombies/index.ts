import type { Command } from 'commander';
import type { Action } from '../action';

export const addZombieCommands: (program: Command, action: Action) => void = () => undefined;
