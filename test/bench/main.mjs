// Runs the parts of the benchmark that its arguments name, or all of them. docs/reference/speed.md says what each measures.
import { execFileSync } from 'node:child_process';
import { build } from 'rolldown';

const run = (command, ...args) => execFileSync(command, args, { stdio: 'inherit' });

// The comparison is last, so that its line of JSON ends the output.
const parts = {
  footprint: 'footprint.mjs',
  triggers: 'triggers.ts',
  'repo-size': 'repo-size.ts',
  'second-run': 'second-run.ts',
  agents: 'agents/main.mjs',
  gateway: 'gateway.ts',
  verify: 'verify.ts',
  checks: 'checks.ts',
  outcomes: 'outcomes.ts',
  history: 'history.ts',
  spend: 'spend.ts',
  threads: 'threads.ts',
  watching: 'watching.ts',
  console: 'console.ts',
  waiting: 'waiting.mjs',
  endurance: 'endurance.mjs',
  storage: 'storage.mjs',
  peers: 'compare.mjs',
};

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(parts, name));
if (unknown) {
  console.error(`The benchmark has no part "${unknown}". Its parts are: ${Object.keys(parts).join(', ')}.`);
  process.exit(2);
}

async function bundle(name, source) {
  const file = `node_modules/.cache/bench/${name}.mjs`;
  await build({
    input: `test/bench/${source}`,
    platform: 'node',
    transform: { target: 'node20' },
    // The runtime's own libraries are bundled, and their packages are loaded from node_modules.
    external: (id) => /^(@(?!zombie\/|oxc-project\/)|[a-z])/.test(id) && !id.startsWith('test/'),
    output: { file, codeSplitting: false },
  });
  return file;
}

for (const [name, source] of Object.entries(parts)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n${name}`);
  if (name === 'peers' || name === 'storage') {
    run('make', '--silent', 'test/bench/peers/node_modules/.package-lock.json');
    await bundle('model-client', 'support/model-client.ts');
  }
  if (name === 'agents') run('make', '--silent', 'test/bench/agents/node_modules/.package-lock.json');
  run(process.execPath, await bundle(name, source));
}
