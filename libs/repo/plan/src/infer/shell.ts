import { posix } from 'node:path';
import { parse, type ParseEntry } from 'shell-quote';
import { shellWord } from '../shell-word';

/** Stands for text that only running something would tell. */
export const UNKNOWN = '\ufffd';
const MAX_SCRIPT = 100_000;

export type Env = Readonly<Record<string, string>>;

/** Where a command runs. The folder is a path from the top of the repo. */
export interface Place {
  folder: string;
  env: Env;
}

/** One simple command of a script. */
export interface Command extends Place {
  /** As a shell must be given them, so with quotes where they need any. */
  words: string[];
  /** Run alone, these words do just what the script did with them. */
  isExact: boolean;
  /** The script goes on as if it had passed, as after `|| true`. */
  isIgnored?: boolean;
}

const KEYWORD = /^(if|then|else|elif|fi|do|done|while|until|esac|!|'?[{}!]'?|time|exec)$/;
const CONTROL = /(^|[;&|(\s])(if|for|while|until|case)\s[^]*[;\s](fi|done|esac)\b|\(\)\s*\{|<</;

const asWord = (text: string): string => (/^[\w./:=@,{}+%^-]+$/.test(text) ? text : shellWord(text));

/** The value of a word. */
export const unquoted = (word: string): string =>
  word.startsWith("'") ? word.slice(1, -1).replaceAll(`'\\''`, "'") : word;

export const commandOf = (place: Place, ...words: string[]): Command => ({
  folder: place.folder,
  env: place.env,
  words: words.map(asWord),
  isExact: true,
});

export const textOf = ({ env, words }: Pick<Command, 'env' | 'words'>): string =>
  [...Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`), ...words].join(' ');

/** The folder that `cd` leads to. Outside the repo it is unknown. */
export function folderAfter(folder: string, path: string): string {
  const joined = posix.join(folder, path).replace(/\/$/, '');
  return /^[/~-]/.test(path) || /^\.\.(\/|$)/.test(joined) ? UNKNOWN : joined.replace(/^\.$/, '');
}

function tokensOf(line: string, variables: Env): ParseEntry[] {
  const plain = line
    .replace(/\$\(nproc\)/g, '4')
    .replace(/\s2>&1|\s"?\$[@*]"?/g, '')
    .replace(/`[^`]*`/g, UNKNOWN);
  try {
    return parse(plain, (name) => (Object.hasOwn(variables, name) ? variables[name] : UNKNOWN));
  } catch {
    return [UNKNOWN];
  }
}

/** The simple commands of a script, each in the folder and with the variables that the lines before it leave. */
export function commandsIn(script: string, start: Place): Command[] {
  const text = script.slice(0, MAX_SCRIPT).replace(/\\\r?\n/g, ' ');
  const isStraight = !CONTROL.test(text.replace(/^\s*#.*/gm, '').slice(0, 10_000));
  const commands: Command[] = [];
  const variables: Record<string, string> = { ...start.env };
  let { folder, env } = start;

  const add = (words: string[], isExact: boolean, isIgnored: boolean): void => {
    while (KEYWORD.test(words[0] ?? '')) words.shift();
    const isExport = words[0] === 'export';
    if (isExport || words[0] === 'env') words.shift();
    const own: Record<string, string> = {};
    for (let set; (set = /^([A-Za-z_]\w*)=(.*)$/s.exec(unquoted(words[0] ?? ''))); words.shift()) {
      own[set[1] ?? ''] = set[2] ?? '';
    }
    const known = Object.fromEntries(Object.entries(own).filter(([, value]) => !value.includes(UNKNOWN)));
    if (words.length === 0) {
      for (const [name, value] of Object.entries(own)) variables[name] = isStraight ? value : UNKNOWN;
      if (isExport && isStraight) env = { ...env, ...known };
    } else if (words[0] === 'cd' || words[0] === 'pushd') {
      folder = folderAfter(folder, unquoted(words[1] ?? '~'));
    } else if (words[0] === 'popd') {
      folder = start.folder;
    } else if (words[0] !== 'for' && words[0] !== 'case') {
      const isKnown = ![folder, ...words, ...Object.values(own)].join().includes(UNKNOWN);
      commands.push({ words, folder, env: { ...env, ...known }, isExact: isExact && isKnown, isIgnored });
    }
  };

  for (const line of text.split(/\r?\n/)) {
    const tokens = tokensOf(line, variables);
    const ops = tokens.map((token) => (typeof token !== 'string' && 'op' in token ? token.op : ''));
    const isPlain = isStraight && ops.every((op) => /^(|glob|&&|;)$/.test(op)) && !line.includes('$(');
    const before = folder;
    let words: string[] = [];
    for (const [at, token] of tokens.entries()) {
      if (typeof token !== 'string' && 'comment' in token) break;
      if (/^[<>]+&?$/.test(ops[at - 1] ?? '') || /^[<>]+&?$/.test(ops[at] ?? '')) continue;
      if (typeof token === 'string') words.push(asWord(token));
      else if (token.op === 'glob') words.push(/^[\w./*?{},:=@[\]-]+$/.test(token.pattern) ? token.pattern : UNKNOWN);
      else {
        const rest = tokens.slice(at + 1, at + 50).map((next) => (typeof next === 'string' ? next : '&'));
        add(words, isPlain, token.op === '||' && /^(true|:|exit 0|echo[^&]*)$/.test(rest.join(' ')));
        words = [];
      }
    }
    add(words, isPlain, false);
    if (ops.includes('(')) folder = before;
  }
  return commands;
}

/** The values of an option, given as `--name value` or `--name=value`. */
export const valuesOf = (words: readonly string[], option: RegExp): string[] =>
  words.map(unquoted).flatMap((word, at, all) => {
    const [name = '', value] = word.split(/=(.*)/s);
    return option.test(name) ? (value ?? all[at + 1] ?? []) : [];
  });

/** The words from the first one on that is neither an option nor the value of one that is `valued`. */
export function afterOptions(words: readonly string[], valued: RegExp): string[] {
  let at = 0;
  while (unquoted(words[at] ?? '').startsWith('-')) at += valued.test(words[at] ?? '') ? 2 : 1;
  return words.slice(at);
}

export const operandsOf = (words: readonly string[], valued: RegExp): string[] =>
  words.filter((word, at) => !unquoted(word).startsWith('-') && !valued.test(words[at - 1] ?? '')).map(unquoted);
