import { quoted, readRepoFile, suggestion } from '@zombie/bundle';
import { BadInput, type Plan, type Refusal, type RepoFlags, type RepoSettings } from '@zombie/contracts';
import { defaultsOf, MAKE_GATES } from './infer/defaults';
import { HOOKS_GATE } from './infer/hooks';
import { makefileOf } from './makefile';
import { nothingTests } from './proposal';
import type { RepoFiles } from './repo-files';

const DEFAULT_REPAIRS = 3;
export const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const DEFAULT_MEMORY_BYTES = 4 * 1024 ** 3;

export interface PlanInput {
  flags: RepoFlags;
  profile: RepoSettings;
  repo: RepoFiles;
}

type Planned = { plan: Plan } | { refusal: Refusal };

const gateMissing = (message: string): Planned => ({ refusal: { label: 'gate_missing', message } });

/** A shell reports only the last line's status, which would let a failure on an earlier line pass. */
function script(command: string): string {
  const trimmed = command.trim();
  return trimmed.includes('\n') ? `set -e\n${trimmed}` : trimmed;
}

/** The sandbox's settings. The profile wins over the repo's file. */
export const confinementOf = (
  profile: RepoSettings,
  file: RepoSettings = { env: {} },
): Pick<Plan, 'memory_bytes' | 'image' | 'cpus' | 'pids' | 'services'> => ({
  memory_bytes: profile.memory_bytes ?? file.memory_bytes ?? DEFAULT_MEMORY_BYTES,
  image: profile.image ?? file.image,
  cpus: profile.cpus ?? file.cpus,
  pids: profile.pids ?? file.pids,
  services: profile.services ?? file.services,
});

async function settle({ flags, profile, repo }: PlanInput, file: RepoSettings): Promise<Planned> {
  const [listed, named] = [profile.gates ?? file.gates, flags.setup ?? profile.setup ?? file.setup];
  const defaults = await defaultsOf(repo, {
    gates: listed,
    setup: named,
    hooks: profile.hooks ?? file.hooks,
    flags: flags.gates,
  });
  const { inferred } = defaults;
  if (defaults.isUntested) return gateMissing(nothingTests(inferred.filter(({ left_out }) => left_out)));

  const byName = new Map(defaults.gates.map((gate) => [gate.name, gate]));
  for (const { name, command } of flags.gates) {
    const isDefault = !listed && [...MAKE_GATES, HOOKS_GATE].includes(name);
    if (command.trim() === '' && !byName.has(name) && !isDefault) {
      const fix = suggestion(name, [...byName.keys()]);
      return gateMissing(`--gate ${name}= drops a gate, but there is no gate ${quoted(name)}. ${fix}`);
    }
    byName.set(name, { ...byName.get(name), name, command: command.trim() });
  }
  const gates = [...byName.values()].filter(({ command }) => command !== '');
  if (gates.length === 0) {
    return gateMissing(
      'No gate is left, so nothing would check the change. Keep one, or add one: --gate NAME=COMMAND.',
    );
  }

  const missing = makefileOf(repo) ? [] : gates.filter(({ command }) => !command).map(({ name }) => name);
  if (missing.length > 0) {
    const cause = `The base commit has no Makefile, so ${missing.map((name) => `"make ${name}"`).join(', ')} cannot run.`;
    const fix = profile.gates
      ? `The profile lists the gates, which wins over .zombie.yaml. Give each a command there, or use --gate NAME=COMMAND.`
      : 'Give each a command in .zombie.yaml, or use --gate NAME=COMMAND. With no gates listed, they are inferred.';
    return gateMissing(`${cause}\n${fix}`);
  }

  const own = script(named ?? defaults.setup.join(' && '));
  // A step of its own, since the first may end with a comment, change folder or exit.
  const setup =
    own && defaults.afterSetup.length > 0
      ? ['set -e', `( ${own}\n)`, ...defaults.afterSetup]
      : [own, ...defaults.afterSetup];
  const guarded = profile.guard ?? file.guard ?? true;
  const loopRepairs = profile.max_repair_loops ?? file.max_repair_loops ?? DEFAULT_REPAIRS;
  return {
    plan: {
      setup: setup.join('\n').trim() || null,
      env: { ...file.env, ...profile.env, ...flags.env },
      ...confinementOf(profile, file),
      ...(guarded && { guard: { judge_files: [...(file.judge_files ?? []), ...(profile.judge_files ?? [])] } }),
      gates: gates.map((gate) => ({
        name: gate.name,
        command: script(gate.command ?? `make ${gate.name}`),
        max_repair_loops: flags.max_repair_loops ?? gate.max_repair_loops ?? loopRepairs,
        timeout_ms: gate.timeout_ms ?? DEFAULT_TIMEOUT_MS,
      })),
      ...(inferred.length > 0 && { inferred }),
    },
  };
}

/** Merges the flags, the profile, the repo's .zombie.yaml and the defaults, in that order. Runs nothing. */
export async function planRepo(input: PlanInput): Promise<Planned> {
  try {
    return await settle(input, await readRepoFile(input.repo));
  } catch (error) {
    if (error instanceof BadInput) return { refusal: { label: 'repo_invalid', message: error.message } };
    throw error;
  }
}
