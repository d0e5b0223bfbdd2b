import { posix } from 'node:path';
import { HOME, REPO } from '@zombie/sandbox';
import { parse } from 'shell-quote';

/** One call of make, taken apart. */
export interface Invocation {
  /** NAME=value, for its environment. */
  assignments: string[];
  program: string;
  /** The arguments of -C, in order. */
  folders: string[];
  /** All other flags with their arguments, and variables. */
  options: string[];
  goals: string[];
  /** A flag or variable with which make could pass without running its recipes. */
  noOp?: string;
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const AFTER_CD = /^cd (?:([\w./:=@][\w./:=@-]*)|'([^'\n]+)') && /;
const SHORT_WITH_VALUE = /^-([^-CfIoWEjlO]*)([CfIoWEjlO]?)(.*)$/s;
const LONG_WITH_VALUE = ['directory', 'file', 'makefile', 'include-dir', 'eval', 'what-if', 'new-file', 'assume-new'];
const LONG_NO_OP = /^(just-print|dry-run|recon|touch|question|ignore-errors|old-file|assume-old|version|help)$/;
export const NO_OP_LETTER = /[ntqi]/;

/** The call that a command makes, if the command is nothing but a call of make, perhaps after a `cd`. */
export function parseMake(command: string, env: Readonly<Record<string, string>>): Invocation | undefined {
  // Neither changes which rules run, and the command itself runs as typed.
  const [start = '', plain, inQuotes] = AFTER_CD.exec(command.trim()) ?? [];
  const folder = plain ?? inQuotes;
  const line = command
    .trim()
    .slice(start.length)
    .replace(/\s+2>&1$/, '')
    .replace(/\$\(nproc\)|`nproc`/g, '1');
  if (/`|\$\(|(?<!\\)\n/.test(line.replace(/'[^']*'/g, ''))) return undefined;
  const words: string[] = [];
  try {
    for (const entry of parse(
      line,
      { HOME, PWD: posix.resolve(REPO, folder ?? ''), ...env },
      { splitUnquoted: true },
    )) {
      if (typeof entry === 'string') words.push(entry);
      else if ('pattern' in entry) words.push(entry.pattern);
      else if ('op' in entry) return undefined;
    }
  } catch {
    return undefined;
  }
  const at = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (!/^g?make$/.test(posix.basename(words[at] ?? ''))) return undefined;
  const invocation = invocationOf(words.slice(at), words.slice(0, at));
  if (folder !== undefined) invocation.folders.unshift(folder);
  // The gate's own makefiles come in through this variable.
  return words.some((word) => word.startsWith('MAKEFILES=')) ? { ...invocation, noOp: 'MAKEFILES' } : invocation;
}

export function invocationOf([program = 'make', ...args]: readonly string[], assignments: string[]): Invocation {
  const call: Invocation = { assignments, program, folders: [], options: [], goals: [] };
  for (let word = args.shift(), flags = true; word !== undefined; word = args.shift()) {
    if (flags && word === '--') {
      flags = false;
    } else if (!flags || !word.startsWith('-')) {
      if (word.includes('=')) call.options.push(word);
      else call.goals.push(word.replace(/^(\.\/+)+(?=.)/, ''));
    } else if (word.startsWith('--')) {
      const [, name = '', given] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      const counted = /^(jobs|load-average|max-load)$/.test(name) && isNumber(args[0]);
      const value = given ?? (LONG_WITH_VALUE.includes(name) || counted ? args.shift() : undefined);
      if (LONG_NO_OP.test(name)) call.noOp = `--${name}`;
      if (name === 'directory') call.folders.push(value ?? '');
      else call.options.push(value === undefined ? word : `--${name}=${value}`);
    } else {
      const [, letters = '', last = '', given = ''] = SHORT_WITH_VALUE.exec(word) ?? [];
      const takesNext = /[CfIoWE]/.test(last) || (/[jl]/.test(last) && isNumber(args[0]));
      const value = given || (takesNext ? (args.shift() ?? '') : '');
      const noOp = NO_OP_LETTER.exec(letters) ?? /[vho]/.exec(letters + last);
      if (noOp) call.noOp = `-${noOp[0]}`;
      if (letters) call.options.push(`-${letters}`);
      if (last === 'C') call.folders.push(value);
      else if (last) call.options.push(`-${last}${value}`);
    }
  }
  return call;
}

const isNumber = (word = ''): boolean => /^[\d.]+$/.test(word);

/** Drops the variables that would make any call of make, or its sub-makes, do nothing. */
export function withoutNoOps(env: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => {
      if (!/^(GNU)?MAKEFLAGS$/.test(name)) return !/^MAKE(|FILES|LEVEL|CMDGOALS|_COMMAND)$/.test(name);
      // Its first word may be flags without a dash.
      const words = value.trim().replace(/^(?=[a-zA-Z]+(\s|$))/, '-');
      return invocationOf(['make', ...words.split(/\s+/)], []).noOp === undefined;
    }),
  );
}
