import { posix } from 'node:path';
import { pathIn } from '../folders';
import { justfileOf, justRecipes } from '../justfile';
import { makeTargets, type Tasks } from '../makefile';
import { skim, type RepoFiles } from '../repo-files';
import { provide } from '../toolchains/python-setup';
import { merged, skip, stepsIn, unknown, wrapping, type Need, type Reader, type Reading } from './reading';
import { commandsIn, folderAfter, operandsOf, unquoted, valuesOf, type Command, type Place } from './shell';

/** Set-up makes these, and make then finds them up to date. */
const INSTALLED = /^(node_modules|vendor)\b/;

const parsed = new WeakMap<RepoFiles, Promise<Tasks>>();

export function targetsIn(project: RepoFiles): Promise<Tasks> {
  const targets = parsed.get(project) ?? makeTargets(project);
  parsed.set(project, targets);
  return targets;
}

/** All that a task runs, its prerequisites first. Each line has a shell of its own. */
function commandsOfTask({ byName }: Tasks, goal: string, place: Place): Command[] {
  const seen = new Set<string>();
  const linesOf = (name: string): string[] => {
    const task = INSTALLED.test(name) || seen.size === seen.add(name).size ? undefined : byName.get(name);
    return task && seen.size < 500 ? [...task.needs.flatMap(linesOf), ...task.lines] : [];
  };
  return linesOf(goal).flatMap((line) => commandsIn(line, place));
}

/** What is inside a make target, whatever that amounts to. */
export async function insideTarget(goal: string, place: Place, reader: Reader): Promise<Reading> {
  const tasks = await targetsIn(reader.at(place.folder));
  return reader.readInside(`make ${place.folder} ${goal}`, commandsOfTask(tasks, goal, place));
}

async function readMake(command: Command, reader: Reader): Promise<Reading> {
  const { words, env } = command;
  const folder = valuesOf(words, /^(-C|--directory)$/).reduce(folderAfter, command.folder);
  const { byName, first = '' } = await targetsIn(reader.at(folder));
  const operands = operandsOf(words.slice(1), /^(-C|--directory)$/).filter((word) => !/^\d+$/.test(word));
  const goals = operands.filter((word) => !word.includes('='));
  const options = words.filter((word) => !goals.includes(word));
  if (words.some((word) => /^(-[fnitq]$|--(make)?file)/.test(word))) return unknown(command);
  const all: Reading[] = [];
  for (const goal of goals.length > 0 ? goals : [first]) {
    const call = { ...command, words: goals.length > 0 ? [...options, goal] : words };
    if (!byName.has(goal)) all.push(unknown(call));
    else if (goal !== 'clean') {
      const inside = await insideTarget(goal, { folder, env }, reader);
      const hasWork = inside.skipped.length + (byName.get(goal)?.needs.length ?? 0) > 0;
      const isCompiled =
        hasWork && inside.checks.length === 0 && reader.at(folder).paths.some((path) => /\.(c|cc|cpp)$/.test(path));
      // In C, these are the usual names.
      const name = (isCompiled && { all: 'build', check: 'test' }[goals.length > 0 ? goal : 'all']) || goal;
      all.push(wrapping(call, name, isCompiled ? merged(inside, unknown(call)) : inside));
    }
  }
  return merged(...all);
}

async function readJust(command: Command, reader: Reader): Promise<Reading> {
  const { folder, words } = command;
  const project = reader.at(folder);
  const recipes = await justRecipes(project);
  const name = words[1] ?? recipes.first ?? '';
  if (!recipes.byName.has(name)) return unknown(command);
  const inside = await reader.readInside(`just ${folder} ${name}`, commandsOfTask(recipes, name, command));
  const needs: Need[] = stepsIn('', pathIn(folder, justfileOf(project) ?? ''), [provide('just', 'rust-just')]);
  return wrapping(command, name, inside, { kind: inside.checks[0]?.kind ?? 'script', needs });
}

async function readScript(command: Command, path: string, reader: Reader): Promise<Reading | undefined> {
  const text = reader.repo.paths.includes(path) ? await skim(reader.repo, path) : '';
  if (text === '' || !(path.endsWith('.sh') || /^#!.*\b(ba|da|z)?sh\b/.test(text))) return undefined;
  // Such a script usually goes to the top of the repo first, in one of many ways.
  const commands = commandsIn(text.replace(/^\s*cd .*\$.*/gm, ''), command);
  return wrapping(command, posix.basename(path, '.sh'), await reader.readInside(path, commands));
}

/** A call of make, of just, or of one of the repo's shell scripts. */
export async function readTask(command: Command, reader: Reader): Promise<Reading | undefined> {
  const [program = '', ...args] = command.words.map(unquoted);
  if (/^g?make$/.test(program)) return readMake(command, reader);
  if (program === 'just') return readJust(command, reader);
  if (/^(nox|hatch|pdm|pixi|conda|mise|task|bazel|nix|earthly)$/.test(program)) {
    return skip(command, 'cannot run', `${program} makes environments of its own`);
  }
  const isShell = /^(ba)?sh$/.test(program);
  if (isShell && args[0] === '-c') {
    const inside = await reader.readInside(args.join(' '), commandsIn(args[1] ?? '', command));
    return wrapping(command, '', inside);
  }
  const file = isShell ? args.find((word) => !word.startsWith('-')) : program.includes('/') ? program : undefined;
  if (file === undefined || /(^|\/)(mvnw|gradlew|configure)$/.test(file)) return undefined;
  return readScript(command, folderAfter(command.folder, file), reader);
}
