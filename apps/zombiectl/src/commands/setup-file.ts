import { isDeepStrictEqual } from 'node:util';
import { isMapping } from '@zombie/bundle';
import { oneLine, type Inferred, type Plan } from '@zombie/contracts';
import { capitalised, inferredLines } from '@zombie/narrate';
import { DEFAULT_TIMEOUT_MS, HOOKS_GATE, outOfFolder } from '@zombie/plan';
import { parse, stringify } from 'yaml';

const COLUMNS = 100;
const LEFT_OUT_LINES = 4;
const HEADER = '# How Zombie Runtime installs and checks this code. "zombiectl setup" tries your edits.';

type Settings = Record<string, unknown>;
/** The lines that go under each key at the top of the file. */
type Additions = { setup: string[]; env: string[]; gate_loop: string[] };

const indent = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);
const read = (text: string): Settings => (parse(text, { schema: 'failsafe', logLevel: 'error' }) || {}) as Settings;
const comment = (text: string): string => `# ${oneLine(text, 300)}`;

/** A long chain gets a line for each step. YAML folds them into the same text again. */
function entry(key: string, value: string): string[] {
  const steps = value.split(/(?<=\S &&) (?=\S)(?![^{]*\})/);
  if (value.length > COLUMNS && steps.length > 1 && /^\S[ -~]*\S$/.test(value)) return [`${key}: >-`, ...indent(steps)];
  return stringify({ [key]: value }, { lineWidth: 0 })
    .trimEnd()
    .split('\n');
}

export const inferredFor = ({ inferred = [] }: Plan, name: string): Inferred | undefined =>
  inferred.find(({ what, left_out }) => what === name && !left_out);

/** Any command of several lines gets that. */
const withoutErrexit = (command: string): string => command.replace(/^set -e\n(?=.*\n)/, '');

/** A command as one would write it in the package's own file. */
export const asWritten = (plan: Plan, command: string): string =>
  withoutErrexit(outOfFolder(plan.package ?? '', command) ?? command);

function setupLines(plan: Plan): string[] {
  const { command, from } = inferredFor(plan, 'set-up') ?? {};
  if (!from || command === '') return [];
  if (command === undefined) return [comment(`Set-up is shared with a folder above. See ${from}.`)];
  return [
    comment(`From ${from.replace(`, ${inferredFor(plan, HOOKS_GATE)?.from}`, '')}`),
    ...entry('setup', withoutErrexit(command)),
  ];
}

function gateLines(plan: Plan, namesHooks: boolean): string[] {
  const lines = inferredLines(plan.inferred?.filter(({ left_out }) => left_out) ?? []);
  const leftOut = lines.slice(0, LEFT_OUT_LINES).map((line) => comment(capitalised(line)));
  const hooks = inferredFor(plan, HOOKS_GATE);
  const gates = plan.gates
    .filter(({ name }) => name !== hooks?.what)
    .flatMap(({ name, command, timeout_ms }) => [
      comment(`From ${inferredFor(plan, name)?.from ?? 'the Makefile'}`),
      `- ${entry('name', name).join()}`,
      ...indent(entry('command', asWritten(plan, command))),
      ...indent(timeout_ms > DEFAULT_TIMEOUT_MS ? entry('timeout', `${Math.ceil(timeout_ms / 60_000)}m`) : []),
    ]);
  return [
    ...(hooks && !namesHooks ? [comment(`Runs those of ${hooks.from} first`), 'hooks: true'] : []),
    'gates:',
    ...indent([...gates, ...leftOut]),
  ];
}

/** Puts lines at the start of a key's block, or that key at the end of the file. */
function addUnder(text: string, key: string, lines: string[]): string {
  if (lines.length === 0) return text;
  const block = new RegExp(`^${key}:[ \\t]*(?:#.*)?\\n`, 'm').exec(text);
  if (!block) return `${text}\n${key}:\n${indent(lines).join('\n')}\n`;
  const at = block.index + block[0].length;
  const margin = /^ *(?=[^\s#])/m.exec(text.slice(at))?.[0] || '  ';
  return `${text.slice(0, at)}${lines.map((line) => `${line && margin + line}\n`).join('')}${text.slice(at)}`;
}

function extended(text: string, { setup, env, gate_loop }: Additions): string {
  const start = setup.length > 0 ? `${text}\n${setup.join('\n')}\n` : text;
  return addUnder(addUnder(start, 'env', env), 'gate_loop', gate_loop);
}

const merged = (old: Settings, added: Settings): Settings => ({
  ...old,
  ...Object.fromEntries(
    Object.entries(added).map(([key, value]) => [
      key,
      isMapping(old[key]) && isMapping(value) ? { ...old[key], ...value } : value,
    ]),
  ),
});

export type FileChange =
  | { change: 'created' | 'extended'; text: string }
  /** `missing` is what could not be added without rewriting the user's lines. */
  | { change: 'kept'; missing?: string };

/**
 * The `.zombie.yaml` that says `plan`. To an `existing` one, lines are only added, and none once it lists the gates.
 * `knownEnv` are the variables that it and the files above it set.
 */
export function settingsFileFor(plan: Plan, existing: string | null, knownEnv: readonly string[]): FileChange {
  const [, mark = '', body = ''] = /^(\uFEFF*)([^]*)$/.exec(existing ?? `${HEADER}\n`) ?? [];
  const text = body.replace(/\r\n?/g, '\n').replace(/(?<=[^\n])$/, '\n');
  const old = read(text);
  if (isMapping(old.gate_loop) && 'gates' in old.gate_loop) return { change: 'kept' };
  const env = Object.entries(plan.env).filter(([name]) => !knownEnv.includes(name));
  const additions = {
    setup: 'setup' in old ? [] : setupLines(plan),
    env: env.flatMap(([name, value]) => entry(name, value)),
    gate_loop: gateLines(plan, isMapping(old.gate_loop) && 'hooks' in old.gate_loop),
  };
  const [whole, missing] = [extended(text, additions), extended('', additions).trim()];
  try {
    if (!isDeepStrictEqual(read(whole), merged(old, read(missing)))) return { change: 'kept', missing };
  } catch {
    return { change: 'kept', missing };
  }
  const lineEnd = body.includes('\r\n') ? '\r\n' : '\n';
  return { change: existing === null ? 'created' : 'extended', text: mark + whole.replaceAll('\n', lineEnd) };
}
