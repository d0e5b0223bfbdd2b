import { REPO_FILE } from '@zombie/bundle';
import type { Inferred } from '@zombie/contracts';

// It fails, so that a skeleton committed as it is can never pass for a check.
const PLACEHOLDER = `echo "Put this repo's test command in ${REPO_FILE}" >&2; exit 1`;
const NAMED = 10;

/** Why a repo with no makefile is refused, and the fix. It ends with a .zombie.yaml to start from. */
export function nothingTests(leftOut: readonly Inferred[]): string {
  return [
    'The base commit has no Makefile, and neither its CI nor its manifests show a test that can run here.',
    ...leftOut.slice(0, NAMED).map(({ what, from, left_out }) => `  Left out of ${from}: ${what} (${left_out})`),
    'For one run, name the gate:',
    "  --gate 'test=YOUR COMMAND'",
    `For every run, save the block below as ${REPO_FILE} and commit it: it is read from the base commit.`,
    '',
    `# ${REPO_FILE}`,
    '# A gate passes when its command exits with 0. Gates run in order, by default with no network.',
    '# To install dependencies first, with the network, add a line such as:',
    '# setup: ./scripts/install-deps',
    'gate_loop:',
    '  gates:',
    '    - name: test',
    `      command: ${PLACEHOLDER}`,
  ].join('\n');
}
