import type { BundleFiles } from '@zombie/bundle';

/** A repo that needs nothing but Node and make. */
export const exampleFiles: Record<string, string> = {
  '.gitignore': 'dist\n',
  'AGENTS.md': 'Plain ES modules with no dependencies. Every function in src/ has tests in test/.\n',
  Makefile: `.PHONY: lint test build

lint:
\tnode tools/lint.mjs

test:
\tnode --test test/*.test.mjs

build:
\tmkdir -p dist && cp src/*.mjs dist/
`,
  'tools/lint.mjs': `import { readdirSync, readFileSync } from 'node:fs';

let problems = 0;
for (const name of readdirSync('src')) {
  readFileSync(\`src/\${name}\`, 'utf8').split('\\n').forEach((line, index) => {
    if (!/\\bvar\\b/.test(line)) return;
    console.log(\`src/\${name}:\${index + 1}: use const or let, not var\`);
    problems++;
  });
}
if (problems > 0) process.exit(1);
`,
  'src/format.mjs': `export function formatDuration(seconds) {
  const minutes = Math.floor(seconds / 60);
  return minutes > 0 ? \`\${minutes}m\${seconds % 60}s\` : \`\${seconds}s\`;
}
`,
  'test/format.test.mjs': `import assert from 'node:assert/strict';
import test from 'node:test';
import { formatDuration } from '../src/format.mjs';

test('formats minutes and seconds', () => {
  assert.equal(formatDuration(90), '1m30s');
});
`,
};

export const exampleSpec = `# Add parseDuration

Add \`parseDuration(text)\` in src/parse.mjs. It turns "1h30m", "90s" and the like into seconds, and throws on
anything else.
`;

/** Its small tool window brings on a continuation within a short job. */
export const exampleProfile: BundleFiles = {
  skill: `---
name: demo
description: The agent of zombiectl demo.
version: 1.0.0
---

You are a careful engineer. Make the smallest change that does the task, with tests.
`,
  trigger: `---
name: demo
x-usezombie:
  trigger: { type: api }
  concurrency: 4
  tools: [read_file, write_file, edit_file, shell]
  budget: { run_dollars: 1, daily_dollars: 10 }
  context: { tool_window: 4 }
---
`,
};
