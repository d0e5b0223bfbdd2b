const READ_CHARACTERS = 20_000;

const COMMAND = /exec_command\(\s*\{[^{}]{0,200}?\bcmd["']?\s*:\s*(["'`])((?:\\[^]|(?!\1)[^\\])*)/;
const PATCHED = /\*\*\* (Add|Update|Delete) File: ([^\n\\]+)/;
const DEEDS = new RegExp(`${COMMAND.source}|${PATCHED.source}`, 'g');

const unescaped = (literal: string): string => literal.replace(/\\[nt]|\\(["'`$\\])/g, (_, kept = ' ') => String(kept));

/** What a script of Codex's runs and patches, where it spells that out. Otherwise it is the script from its first call. */
export function scriptGist(script: string): string {
  const code = script.slice(0, READ_CHARACTERS).replace(/^\s*\/\/ @exec:.*/, '');
  const deeds = [...code.matchAll(DEEDS)].map(([, , command = '', verb, path]) =>
    verb ? `${verb.toLowerCase()} ${path}` : unescaped(command),
  );
  return deeds.join('; ') || (/\btools\.([^]*)/.exec(code)?.[1] ?? code);
}
