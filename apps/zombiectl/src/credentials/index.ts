import type { Command } from 'commander';
import type { Action } from '../action';

export const addCredentialCommands: (program: Command, action: Action) => void = () => undefined;
