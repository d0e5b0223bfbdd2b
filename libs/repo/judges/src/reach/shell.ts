import { parse, type ParseEntry } from 'shell-quote';

/** Stands for a part of a word that only running the command would tell. */
export const UNKNOWN = '\ufffd';
const MAX_LINE = 20_000;

/** `isObserved`: its output goes to another command or a file, or it is fed input, as a program under test is. */
export type ShellCommand = { words: string[]; isObserved: boolean };

const OWN_FOLDER =
  /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;
const KEYWORD = /^(?:if|then|else|elif|do|while|until|!|\{|\}|export|local|readonly)$/;

/**
 * The simple commands of a script, with the variables that it sets itself filled in. `folder` is where it lies. A
 * subshell's two brackets count as commands.
 */
export function commandsOf(script: string, folder: string): ShellCommand[] {
  const variables = new Map([['PWD', '.']]);
  const commands: ShellCommand[] = [];
  const text = script.replace(/\\\r?\n/g, ' ').replace(OWN_FOLDER, () => `/repo/${folder}`);
  for (const line of text.split(/\r?\n/)) {
    let [words, isObserved, captures, skips] = [[] as string[], false, 0, false];
    const end = (): void => {
      while (KEYWORD.test(words[0] ?? '')) words.shift();
      if (words[0] === 'for' && words[1]) variables.set(words[1], words.slice(3).join(' '));
      for (let set; (set = /^(\w+)=(.*)$/s.exec(words[0] ?? '')); words.shift()) {
        const [, name = '', value = ''] = set;
        variables.set(name, value);
        if (name === 'NODE_OPTIONS') commands.push({ words: ['node', ...value.split(' ')], isObserved: false });
      }
      if (words.length > 0 && words[0] !== 'for') commands.push({ words, isObserved: isObserved || captures > 0 });
      [words, isObserved] = [[], false];
    };
    const tokens = tokensOf(line);
    for (const [index, token] of tokens.entries()) {
      if (typeof token !== 'string' && 'comment' in token) break;
      const word = typeof token === 'string' ? token : token.op === 'glob' ? token.pattern : undefined;
      const op = typeof token === 'string' ? '' : token.op;
      if (word !== undefined) {
        const filled = word
          .replace(/\uffff([^\uffff]*)\uffff/g, (_, name: string) => variables.get(name) ?? UNKNOWN)
          .slice(0, MAX_LINE);
        if (!skips)
          words.push(...(filled === word || /^\w+=/.test(word) ? [filled] : filled.split(' ').filter(Boolean)));
        skips = false;
      } else if (/^[<>]+&?$/.test(op)) {
        const target = tokens[index + 1];
        isObserved ||= op !== '>&' && target !== '/dev/null' && words.at(-1) !== '2';
        skips = true;
      } else {
        const previous = tokens[index - 1];
        const opens = op === '<(' || (op === '(' && typeof previous === 'string' && /[$\uffff]$/.test(previous));
        isObserved ||= op === '|' && tokens[index + 1] !== 'tee';
        end();
        if (op === '(' || op === '<(' || op === ')') commands.push({ words: [op.slice(-1)], isObserved: false });
        captures = Math.max(0, captures + (opens ? 1 : op === ')' ? -1 : 0));
      }
    }
    end();
  }
  return commands;
}

function tokensOf(line: string): ParseEntry[] {
  const plain = line.slice(0, MAX_LINE).replace(/\$\{(\w+):?[-=]([^{}]{0,200})\}/g, '$2');
  try {
    // Variables are filled in later, since a line may set one and then use it.
    return parse(plain, (name) => `\uffff${name}\uffff`);
  } catch {
    return plain.split(/\s+/).filter(Boolean);
  }
}
