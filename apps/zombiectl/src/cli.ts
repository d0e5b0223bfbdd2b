import { tuneEngine } from '@zombie/hosting/engine';
import { runProgram } from '@zombie/terminal';
import { createProgram } from './program';

tuneEngine();
await runProgram(createProgram());
