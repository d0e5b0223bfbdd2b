// A global install from a git URL passes --global on to the clone's own install, which then lacks the build tools.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/rolldown')) {
  const flags = ['--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', '--prefix', process.cwd(), ...flags], { stdio: 'inherit' });
}
await import('./build.mjs');
