import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { collect } from './action';
import { createProgram } from './program';

const below = (command: Command): Command[] => command.commands.flatMap((each) => [each, ...below(each)]);
const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

/** Parses as the real program does, and performs nothing. */
function parse(...args: string[]) {
  const program = createProgram();
  let options = {};
  for (const command of below(program)) {
    command.configureOutput({ writeErr: () => {} }).action(() => void (options = command.optsWithGlobals()));
  }
  program.parse(args, { from: 'user' });
  return options;
}

const singles = below(createProgram()).flatMap((command) =>
  command.options
    .filter(({ required, parseArg }) => required && parseArg !== collect)
    .map(({ long, argChoices }) => [pathOf(command).join(' '), long!, argChoices ?? ['1', '2']] as const),
);

test('every option that takes one value refuses two, in every command', () => {
  expect(singles.length).toBeGreaterThan(50);
  for (const [path, flag, [first, second]] of singles) {
    expect(() => parse(...path.split(' '), flag, first!, `${flag}=${second}`), `${path} ${flag}`).toThrow(
      `${flag} is given twice`,
    );
  }
});

test.each([
  ['run wait run_1 --repo a --repo b', '--repo is'],
  ['run --repo a wait run_1 --repo b', '--repo is'],
  ['run --gate test=a --gate test=b', '--gate test= is'],
  ['run --env A=1 --env A=2', '--env A= is'],
  ['install --from x --set a=1 --set a=2', '--set a= is'],
])('%s is refused', (line, message) => {
  expect(() => parse(...line.split(' '))).toThrow(`${message} given twice`);
});

test('a list, and one value said twice, are taken', () => {
  expect(parse(...'run --repo a --repo a --env A=1 --env B=1 --allow-host x --allow-host y'.split(' '))).toEqual({
    repo: 'a',
    review: true,
    sign: true,
    env: ['A=1', 'B=1'],
    allowHost: ['x', 'y'],
  });
});
