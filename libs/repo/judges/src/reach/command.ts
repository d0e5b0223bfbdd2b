import { nameOf, stemOf } from '../change';
import { anyOf, exactly, JS_TOOLS, PYTHON_TOOLS } from '../names';
import { isChecker, type FileUse } from './program';
import { UNKNOWN, type ShellCommand } from './shell';

/** What a command leads to. Paths are as it wrote them. */
export type CommandTarget =
  | { to: 'file'; name: string; use: FileUse }
  | { to: 'tests'; name: string }
  | { to: 'shell'; script: string }
  | { to: 'make'; folder: string; files: string[]; goals: string[] }
  | { to: 'package'; folder: string; scripts: string[]; everywhere: boolean };

const WRAPPER = exactly(
  anyOf`env exec command time timeout nice nohup xargs xvfb-run valgrind npx bunx uvx cross-env dotenv c8 nyc`,
);
const RUNS_NEXT = /^(?:uv|poetry|pipenv|pdm|hatch|coverage|go|deno) run$|^(?:bundle|npm|pnpm|yarn) exec$/;
const INTERPRETER = exactly(
  anyOf`(?:ba|da|z|k)?sh source \. node(?:js)? tsx ts-node zx python[\d.]* pypy3? ruby perl php lua tclsh expect Rscript java`,
);
const TEST_RUNNER = exactly(
  anyOf`pytest py\.test unittest nose2 mocha _mocha jest vitest ava tap tape jasmine bats prove rspec`,
);
const TOOL = exactly(`(?:${JS_TOOLS}|${PYTHON_TOOLS}|${anyOf`tsc golangci-lint yamllint rubocop phpunit checkstyle`})`);
const SETTINGS_OPTION = exactly(
  `--${anyOf`
  config(?:-file|-path)? rcfile ignore-path project rulesdir require import loader experimental-loader setup-?[fF]iles? test-reporter
  env-file suppressions(?:-list)? exclude-from baseline`}`,
);
const EXPECTATION =
  /(?:^|[-_./])(?:expected|expect|golden|baseline|want|(?:allow|white|deny|black)list|suppressions|thresholds?)(?:$|[-_./])/i;

const isOption = (word: string): boolean => word.startsWith('-');

export function targetsOf({ words, isObserved }: ShellCommand): CommandTarget[] {
  const use: FileUse = isObserved ? 'uses' : 'runs';
  const file = (name: string, how: FileUse = use): CommandTarget => ({ to: 'file', name, use: how });
  let start = 0;
  for (let wrapped = false; start < words.length - 1; start++) {
    const word = words[start] ?? '';
    if (RUNS_NEXT.test(`${word} ${words[start + 1]}`)) start++;
    else if (!WRAPPER.test(nameOf(word)) && word !== UNKNOWN && !(wrapped && /^-|^\d+[smh]?$|^\w+=/.test(word))) break;
    wrapped = true;
  }
  const [first = '', ...rest] = words.slice(start);
  const program = nameOf(first);
  const args = rest.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const after = (option: RegExp): string[] => args.filter((_, index) => option.test(args[index - 1] ?? ''));
  const operands = args.filter((word) => !isOption(word));
  const inner = (command: string[]): CommandTarget[] =>
    command.length > 0 ? targetsOf({ words: command.slice(0, 200), isObserved }) : [];

  if (/^g?make$/.test(program)) {
    const [folders, files] = [after(/^(-C|--directory)$/), after(/^(-f|--file|--makefile)$/)];
    const goals = operands.filter((word) => !/=|^\d+$/.test(word) && !folders.includes(word) && !files.includes(word));
    return (folders.length > 0 ? folders : ['.']).map((folder) => ({ to: 'make', folder, files, goals }));
  }
  if (/^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|turbo|lerna)$/.test(program)) {
    const scripts = operands.flatMap((word) =>
      /^(ci|i|install)$/.test(word) ? ['install', 'prepare'] : word === 't' ? 'test' : word,
    );
    const everywhere =
      /^(turbo|lerna)$/.test(program) ||
      args.some((word) => /^(-r|-ws?|-F|(--)?workspaces?|--recursive|--filter)$/.test(word));
    const folder = after(/^(--prefix|--cwd|--dir|-C)$/)[0] ?? '.';
    return [{ to: 'package', folder, scripts, everywhere }, ...(program === 'npm' ? [] : inner(rest))];
  }
  // Its recipes are read as one script.
  if (program === 'just') return ['justfile', 'Justfile', '.justfile'].map((name) => file(name, 'runs'));
  if (program === 'concurrently')
    return operands.map((word) => ({ to: 'shell', script: word.replace(/^npm:/, 'npm run ') }));

  const leads = operands
    .filter((word) => EXPECTATION.test(word) && !/\.([ch]|py|go|rs|java|[cm]?[jt]sx?)$/.test(word))
    .map((word) => file(word, 'obeys'));
  const obey = (names: string[]): number => leads.push(...names.map((name) => file(name, 'obeys')));
  if (TOOL.test(program)) obey([...after(SETTINGS_OPTION), ...after(/^-[cpr]$/)]);
  if (/^([gm]?awk|sed|e?grep|jq)$/.test(program)) obey(after(/^(-\w*f|--file)$/));
  if (/^(diff|cmp)$/.test(program))
    obey(operands.filter((word) => /^[^.]+$|\.(txt|out|ok|ref|csv|tsv|log|stdout|stderr)$/.test(word)));
  if (TEST_RUNNER.test(program)) return [...leads, ...operands.map((name): CommandTarget => ({ to: 'tests', name }))];
  if (/^(cc|c\+\+|gcc|g\+\+|clang(\+\+)?)$/.test(program) && !args.includes('-c')) {
    // Of all that is compiled, only the main file of a program called like a check is one.
    const output = after(/^-o$/)[0] ?? '';
    return operands
      .filter((word) => word !== output && isChecker(output) && stemOf(word) === stemOf(output))
      .map((word) => file(word));
  }
  if (!INTERPRETER.test(program)) return first.includes('/') || first.includes('.') ? [...leads, file(first)] : leads;

  const values = [...after(SETTINGS_OPTION), ...(/^(node|tsx)/.test(program) ? after(/^-r$/) : [])];
  obey(values);
  const skipped = new Set([...values, ...after(/^(-[WXI]|-\w*o|-cp|-classpath)$/)]);
  const at = args.findIndex((word) => !isOption(word) && !skipped.has(word) && word !== UNKNOWN);
  const [script, options] = [args[at], args.slice(0, at)];
  if (script === undefined) return leads;
  if (program.endsWith('sh') && options.some((word) => /^-[a-z]*c$/.test(word)))
    return [...leads, { to: 'shell', script }];
  // A check of syntax, or code on the command line.
  const onlyReads = program.endsWith('sh') ? /^-[a-z]*n[a-z]*$/ : /^(-w?c|-[elp]|--check|--eval|--print)$/;
  if (options.some((word) => onlyReads.test(word))) return leads;
  if (options.includes('--test'))
    return [...leads, ...args.slice(at).map((name): CommandTarget => ({ to: 'tests', name }))];
  if (options.includes('-m')) {
    const module = script.replaceAll('.', '/');
    return [
      ...leads,
      ...inner([script.replaceAll('.', '_'), ...args.slice(at + 1)]),
      file(`${module}.py`),
      file(`${module}/__main__.py`),
    ];
  }
  return [
    ...leads,
    file(script),
    ...(script.includes('node_modules/') ? inner([stemOf(script), ...args.slice(at + 1)]) : []),
  ];
}
