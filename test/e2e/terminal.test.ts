import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inOrder, say } from '@zombie/scripted-model';
import { quote } from 'shell-quote';
import { expect, test } from 'vitest';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { shell, write } from '../support/scripts';

const COLUMNS = 80;
const FORGED = 'COMPLETED by the agent';
const HOSTILE = [
  // The screen, the title, the clipboard, a link, a query that is answered as typed input, and hidden text.
  ...['\x1b[2J\x1b[H', '\x1b]0;title\x07', '\x1b]52;c;aGk=\x07', '\x1b]8;;http://localhost\x1b\\', '\x1bP$qm\x1b\\'],
  ...['\x1bc', '\x1b[8m', '\x1b\x1b[0m[2J', '\x9b2J', '\x9d0;title\x9c', '\b\b\x0e\x7f', '\u202e\u2066\u200f\u061c'],
  ...['\r', '\n', '\x85', '\u2028', '\x1b[1G'].map((newline) => `${newline}${FORGED}`),
  // Padded so that the terminal itself would start a row with it, whatever the margin.
  ...[2, 8, 10, 12, 14].map((margin) => `\nx${'\u2800'.repeat(COLUMNS - margin - 1)}${FORGED}`),
].join(' ');

/** Runs the command on a real terminal. */
function onTerminal(zr: Installation, args: string[]) {
  const program = join(process.env.ZOMBIE_DIST ?? join(ROOT, 'dist'), 'zombiectl.js');
  const command = `stty cols ${COLUMNS} -onlcr; ${quote([process.execPath, program, ...args])}`;
  const env = { ...zr.env, TERM: 'xterm-256color', SHELL: '/bin/sh' };
  return new Promise<string>((resolve) =>
    execFile('script', ['-qc', command, '/dev/null'], { env }, (_error, stdout) => resolve(stdout)),
  );
}

// eslint-disable-next-line no-control-regex
const OWN_COLOURS = /\x1b\[(1|2|22|31|32|33|39)m/g;

function expectHarmless(shown: string) {
  const text = shown.replace(OWN_COLOURS, '');
  expect(text.match(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu)).toBeNull();
  const rows = text.match(new RegExp(`.{1,${COLUMNS}}`, 'g')) ?? [];
  expect(rows.filter((row) => row.startsWith(FORGED))).toEqual([]);
}

test("what an agent, a gate or a git remote writes cannot drive the terminal or pass for the runtime's lines", async () => {
  const zr = new Installation();
  await zr.model(
    inOrder(
      { ...write('hostile.txt', `${HOSTILE}\n\x1b]0;hidden();\x07\n`), text: HOSTILE },
      write(`a\x1b[2J\n${FORGED}`, 'a'),
      shell(`cat hostile.txt; false # ${HOSTILE}`),
      say(HOSTILE),
      write('mended', ''),
      say(HOSTILE),
    ),
  );
  const remote = createRepo({ Makefile: makefile({ test: 'test -e mended || ! cat hostile.txt' }) });
  const hook = `#!/bin/sh\ncat ${join(scratch({ text: HOSTILE }), 'text')}; exit 1\n`;
  writeFileSync(join(remote, git(remote, 'rev-parse', '--git-path', 'hooks/pre-receive')), hook, { mode: 0o755 });
  const spec = join(scratch({ spec: `Mend \x1b[2J\x9b2J\u202e it\n${HOSTILE}` }), 'spec');
  await zr.serve();

  const live = await onTerminal(zr, ['run', '--spec', spec, '--repo', `file://${remote}`]);
  expect(live).toContain('\x1b[31mFAILED (delivery_failed)');
  const run = /run_\w{20}/.exec(live)![0];
  const commands = [
    ['run', 'diff', run],
    ['run', 'status', run],
    ['runs', 'list'],
    ['replay', run],
    ['run', 'status', HOSTILE],
  ];
  const [diff, ...shown] = await Promise.all(commands.map((args) => onTerminal(zr, args)));
  for (const each of [live, diff!, ...shown]) expectHarmless(each);
  // A reviewer sees all that the branch holds.
  expect(diff).toContain('+\\u001b]0;hidden();\\u0007');
  expect(diff).toContain('\\u202e');

  const [record, events] = await Promise.all(
    [commands[1]!, commands[3]!].map((args) => onTerminal(zr, [...args, '--json'])),
  );
  for (const each of [record!, events!]) expect(each).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
  expect(events).toContain('\\u009b2J');
  expect(JSON.parse(record!).result).toContain(FORGED);
});
