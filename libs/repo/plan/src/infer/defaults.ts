import type { Inferred, RepoFlags, RepoSettings } from '@zombie/contracts';
import { makefileOf } from '../makefile';
import { isManifest } from '../manifests';
import type { RepoFiles } from '../repo-files';
import { inferGates } from './gates';
import { HOOKS_GATE, inferHooks } from './hooks';
import { readerOf } from './reader';
import type { Need } from './reading';
import { setupOf, usualNeeds } from './setup';
import { targetsIn } from './tasks';

export const MAKE_GATES = ['lint', 'test', 'build'];
const MAX_LEFT_OUT = 40;
/** CI may spread a workspace's checks over many machines, and nobody has said how long they take on one. */
const WORKSPACE_TIMEOUT_MS = 30 * 60_000;

type WrittenGate = NonNullable<RepoSettings['gates']>[number];

/** What stands in for the gates and the set-up that nobody named. */
export interface Defaults {
  gates: WrittenGate[];
  /** Set-up, unless one is named. */
  setup: string[];
  /** Steps that follow any set-up. */
  afterSetup: string[];
  inferred: Inferred[];
  /** Nothing tests the code, and there is no makefile whose own refusal could say so. */
  isUntested: boolean;
}

interface Named {
  /** The gates that the profile or the repo lists. */
  gates?: WrittenGate[];
  setup?: string;
  hooks?: boolean;
  flags: RepoFlags['gates'];
}

const isLarge = ({ paths }: RepoFiles): boolean => paths.filter(isManifest).length > 10;

const clipped = (text: string): string => (text.length > 200 ? `${text.slice(0, 199)}…` : text);

function fewOf(leftOut: readonly Inferred[]): Inferred[] {
  const short = leftOut.map((item) => ({ ...item, what: clipped(item.what), left_out: clipped(item.left_out ?? '') }));
  const all = [...new Map(short.map((item) => [`${item.from} ${item.what}`, item])).values()];
  const rest = all.slice(MAX_LEFT_OUT);
  const from = [...new Set(rest.map((item) => item.from))].join(', ');
  return rest.length > 0
    ? [...all.slice(0, MAX_LEFT_OUT), { what: `${rest.length} more`, from, left_out: 'for like reasons' }]
    : all;
}

export async function defaultsOf(files: RepoFiles, named: Named): Promise<Defaults> {
  const reader = readerOf(files);
  const { repo } = reader;
  const { byName } = await targetsIn(repo);
  const flagged = new Map(named.flags.map(({ name, command }) => [name, command.trim()]));
  const isOpen = !named.gates && MAKE_GATES.some((name) => !flagged.has(name) && !byName.has(name));
  const found = isOpen ? await inferGates(reader) : { gates: [], leftOut: [] };
  const isTested =
    found.gates.some(({ name }) => name === 'test') ||
    [...flagged].some(
      ([name, command]) => name === 'test' || (command && !makefileOf(repo) && !MAKE_GATES.includes(name)),
    );
  const timeout_ms = isOpen && isLarge(repo) ? WORKSPACE_TIMEOUT_MS : undefined;
  const gates = isOpen && isTested ? found.gates.map((gate) => ({ ...gate, timeout_ms })) : undefined;

  const hasRule = byName.has('setup');
  const served = (gates ?? []).filter(
    ({ name, command }) => flagged.get(name) !== '' && !(hasRule && command === `make ${name}`),
  );
  const isUsual = !hasRule && !(gates?.some(({ name }) => name === 'test') && !flagged.get('test'));
  const needs: Need[] = [...(isUsual ? await usualNeeds(repo) : []), ...served.flatMap((gate) => gate.needs)];
  const { steps, from } = await setupOf(needs, reader);
  // Without -B, a file or folder called setup would make the target up to date.
  const setup = [...(hasRule ? [repo.files.includes('setup') ? 'make -B setup' : 'make setup'] : []), ...steps];

  const wantsHooks = (named.hooks ?? (!named.gates && named.setup?.trim() !== '')) && flagged.get(HOOKS_GATE) !== '';
  const { hooks, leftOut } = wantsHooks ? await inferHooks(repo) : { hooks: undefined, leftOut: [] };
  const first = hooks ? [{ name: HOOKS_GATE, ...hooks }] : [];
  const sources = [
    ...(named.setup === undefined ? [...(hasRule ? [makefileOf(repo)] : []), ...from] : []),
    ...first.map((each) => each.from),
  ];
  return {
    gates: [...first, ...(named.gates ?? gates ?? MAKE_GATES.map((name) => ({ name })))],
    setup,
    afterSetup: hooks?.setup ?? [],
    inferred: [
      ...(sources.length > 0
        ? [{ what: 'set-up', from: sources.join(', '), command: named.setup ?? setup.join(' && ') }]
        : []),
      ...[...first, ...(gates ?? [])].flatMap(({ name, from }) => (flagged.has(name) ? [] : { what: name, from })),
      ...fewOf([...found.leftOut, ...leftOut]),
    ],
    isUntested: isOpen && !isTested && !makefileOf(repo),
  };
}
