import { optimizeLater } from '@zombie/hosting/engine';
import { runProgram } from '@zombie/terminal';
import { createProgram } from './program';

optimizeLater();
await runProgram(createProgram());
