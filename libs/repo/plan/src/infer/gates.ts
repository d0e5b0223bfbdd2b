import type { Inferred } from '@zombie/contracts';
import { githubJobs } from '../ci/github';
import { gitlabJobs } from '../ci/gitlab';
import { makefileOf } from '../makefile';
import { fromCi, type Found, type FromCi } from './from-ci';
import { brokenManifests, fromManifests, fromTaskRunners, hasTests, type Offer } from './from-manifests';
import { barIn, ROLES, type Need, type Reader, type Role } from './reading';
import { inSubshell, usualNeeds } from './setup';
import { commandOf, textOf } from './shell';
import { insideTarget, targetsIn } from './tasks';

export interface InferredGate {
  name: Role;
  command: string;
  from: string;
  needs: Need[];
}

const TOP = { folder: '', env: {} };
/** Go's linters are neither part of its toolchain nor among a project's dependencies. */
const SEPARATE_LINTER = /(?:^|[\s/])(golangci-lint|staticcheck|golint|revive)(?=\s|$)/;

/** All that the repo offers. */
interface Candidates {
  reader: Reader;
  ci: FromCi;
  hasCi: boolean;
  runners: Offer[];
  manifests: Offer[];
}

interface Choice {
  checks: Found[];
  /** Unless it is just the checks, one after another. */
  command?: string;
  leftOut: Inferred[];
}

const commandFor = (checks: readonly Found[]): string =>
  [
    ...new Set(
      checks.map(({ command, via = [] }) =>
        inSubshell(command.folder, textOf({ ...command, words: [...via, ...command.words] })),
      ),
    ),
  ].join(' && ');

const offered = (offers: readonly Offer[], role: Role, withGuesses: boolean): Found[] =>
  offers.flatMap(({ checks }) => checks.filter((found) => found.role === role && (withGuesses || !found.isGuess)));

function testsOf({ ci, runners, manifests }: Candidates): Choice {
  const [ofCi, usual] = [ci.checks.filter(({ role }) => role === 'test'), offered(manifests, 'test', false)];
  const sure = ofCi.filter(({ isWeak }) => !isWeak);
  // Where only a subfolder's tests were understood, those of the top must not go missing.
  const top = usual.filter(
    ({ kind, command }) =>
      !command.folder &&
      sure.some((each) => each.kind === kind) &&
      !sure.some((each) => each.kind === kind && !each.command.folder),
  );
  const rest = sure.filter(({ command }) => !top.some(({ tested }) => tested?.includes(command.folder)));
  const checks =
    [[...top, ...rest], ...runners.map((offer) => offered([offer], 'test', false)), usual, ofCi].find(
      (each) => each.length > 0,
    ) ?? [];
  return { checks, leftOut: [] };
}

/** For a role other than the tests, given the checks that are `taken` already. */
function othersOf({ ci, hasCi, runners, manifests }: Candidates, role: Role, taken: readonly Found[]): Choice {
  const isScripted = taken.some(({ kind }) => kind === 'script');
  // A package.json that only serves a Python project's docs has no say, nor has a second way to build the same C.
  const belongs = ({ kind }: Found): boolean => taken.some((each) => each.kind === kind);
  const ofCi = ci.checks.filter(
    (found) => found.role === role && (belongs(found) || !/^(CMake|script)$/.test(found.kind)),
  );
  const projects = manifests.filter(
    (offer) =>
      offer.checks.some(belongs) ||
      (isScripted && hasTests(offer) && offer.checks.every(({ kind }) => kind !== 'CMake')),
  );
  const later = ci.checks.filter((found) => ROLES.indexOf(found.role) > ROLES.indexOf(role) && found.role !== 'test');
  const isCovered = [...taken, ...later].some(({ covers }) => covers.includes(role));
  const fallbacks = isCovered
    ? []
    : [...runners.map((offer) => offered([offer], role, false)), offered(projects, role, !hasCi)];
  return { checks: [ofCi, ...fallbacks].find((checks) => checks.length > 0) ?? [], leftOut: [] };
}

/** The target with the role's name wins, unless it cannot run in a gate. */
async function preferMake({ reader, manifests }: Candidates, role: Role, other: Choice): Promise<Choice> {
  const from = makefileOf(reader.repo);
  if (!from || !(await targetsIn(reader.repo)).byName.has(role)) return other;
  const inside = await insideTarget(role, TOP, reader);
  const [what, bar] = [`make ${role}`, barIn(inside)];
  // With no other tests, its own failure says more than a refusal would.
  if (bar && (bar.kind === 'publishes' || role !== 'test' || other.checks.length > 0)) {
    return { ...other, leftOut: [{ what, from, left_out: bar.why }] };
  }
  const { checks: parts, skipped } = inside;
  const found = {
    ...{ role, from, command: commandOf(TOP, 'make', role), kind: parts[0]?.kind ?? 'script' },
    covers: [role, ...parts.flatMap(({ covers }) => covers)],
    needs: [...inside.needs, ...parts.flatMap(({ needs }) => needs)],
    via: parts.find(({ via }) => via)?.via,
  };
  const linter = role === 'lint' && SEPARATE_LINTER.exec(skipped.map((each) => each.what).join(' '))?.[1];
  const standIn = commandFor(offered(manifests, role, true).filter(({ kind }) => kind === 'Go'));
  if (!linter || !standIn) return { checks: [found], leftOut: [] };
  return {
    checks: [found],
    command: `if command -v ${linter} >/dev/null; then ${what}; else ${standIn}; fi`,
    leftOut: [{ what, from, left_out: `only where ${linter} is not installed: ${standIn} runs then` }],
  };
}

/** Lint, types, tests and build, but with the build ahead of the first that needs it. */
function inOrder(afterBuild: readonly Role[]): Role[] {
  const order: Role[] = ROLES.filter((role) => role !== 'build');
  const first = order.findIndex((role) => afterBuild.includes(role));
  order.splice(first < 0 ? order.length : first, 0, 'build');
  return order;
}

const afterBuildIn = ({ checks }: Offer): Role[] => {
  const build = checks.findIndex(({ role }) => role === 'build');
  return build < 0 ? [] : checks.slice(build + 1).map(({ role }) => role);
};

/** What a check needs if it stands where CI has one of its own. */
const needsOfCi = ({ checks, passedOver }: FromCi, found: Found): Need[] => {
  const { role, kind } = found;
  if (checks.includes(found)) return [];
  const like = [...checks, ...passedOver].find(
    (other) => other.role === role && (kind === 'script' || other.kind === kind),
  );
  return (
    like?.needs.filter(
      (need) => kind === 'script' || ('python' in need ? need.python.kind !== 'tool' : kind === 'JavaScript'),
    ) ?? []
  );
};

/** Each role goes to the first that has it: make's target of that name, CI, a task runner, the manifests. */
export async function inferGates(reader: Reader): Promise<{ gates: InferredGate[]; leftOut: Inferred[] }> {
  const jobs = [...(await githubJobs(reader.repo)), ...(await gitlabJobs(reader.repo))];
  const [ci, runners, manifests] = [
    await fromCi(jobs, reader),
    await fromTaskRunners(reader),
    await fromManifests(reader),
  ];
  const candidates = { reader, ci, hasCi: jobs.length > 0, runners, manifests };
  const offers = [...runners, ...manifests];

  const tests = await preferMake(candidates, 'test', testsOf(candidates));
  const choices = new Map<Role, Choice>([['test', tests]]);
  const taken = [...tests.checks];
  for (const role of ROLES.filter((each) => each !== 'test')) {
    const choice = await preferMake(candidates, role, othersOf(candidates, role, taken));
    choices.set(role, choice);
    taken.push(...choice.checks);
  }

  const builds = choices.get('build')?.checks ?? [];
  const afterBuild = offers
    .filter(({ checks }) => checks.some((found) => builds.includes(found)))
    .flatMap(afterBuildIn);
  if (builds.some(({ kind, command }) => kind === 'CMake' || command.words.join() === 'make')) afterBuild.push('test');
  // Nothing is known of what a script needs, so it gets what the manifests list.
  const usual = await usualNeeds(reader.repo);
  const gates = inOrder([...ci.afterBuild, ...afterBuild]).flatMap((name): InferredGate[] => {
    const { checks = [], command = commandFor(checks) } = choices.get(name) ?? {};
    const needs = checks.flatMap((found) => [
      ...(found.kind === 'script' ? usual : []),
      ...needsOfCi(ci, found),
      ...found.needs,
    ]);
    const from = [...new Set(checks.map((found) => found.from))].join(', ');
    return checks.length > 0 ? [{ name, command, from, needs }] : [];
  });

  const untested = offered(manifests, 'test', false)
    .filter(({ kind }) => !tests.checks.some((each) => each.kind === kind || each.kind === 'script'))
    .map((found) => ({
      what: commandFor([found]),
      from: found.from,
      left_out: `the tests come from ${tests.checks[0]?.from}`,
    }));
  const unused = ci.checks
    .filter(
      (found) =>
        !taken.includes(found) && !gates.some(({ command }) => command.includes(found.command.words.join(' '))),
    )
    .map((found) => ({
      what: commandFor([found]),
      from: found.from,
      left_out: found.isWeak ? 'what it checks is unclear, or only a part' : 'another source comes first',
    }));
  const all = [...choices.values(), { leftOut: [...untested, ...unused] }, ...offers, ci];
  return { gates, leftOut: [...(await brokenManifests(reader.repo)), ...all.flatMap(({ leftOut }) => leftOut)] };
}
