import { posix } from 'node:path';
import type { Inferred } from '@zombie/contracts';
import type { Job } from '../ci/job';
import { nameOf, type Check, type Need, type Reader, type Role, type Skipped } from './reading';
import { commandsIn, UNKNOWN } from './shell';

/** A check, with the file that it comes from. */
export type Found = Check & {
  from: string;
  /** Nothing in it is known as a check, or it tests only a part. The manifests' tests come before it. */
  isWeak?: boolean;
};

/** What CI does. */
export interface FromCi {
  checks: Found[];
  /** The roles that CI runs only after a build. */
  afterBuild: Role[];
  /** Checks that cannot be taken as they are written. What stands in for one still needs what it needed. */
  passedOver: Check[];
  leftOut: Inferred[];
}

/** Words in the name of a job, a workflow, a folder or a script that is not about the ordinary checks. */
const ASIDE = new RegExp(
  `(^|[^a-z])(${`e2e end-to-end browsers? (?<!continuous.)integration bench\\w* perf\\w* codspeed fuzz\\w* miri nightly canary
  release publish deploy\\w* preview docs? documentation website site storybook examples? playground wasm\\w* cross
  windows macos android ios msrv minimal legacy sanitizers? valgrind codeql audit security size downstream ecosystem
  smoke bun deno docker autofix`
    .split(/\s+/)
    .join('|')})([^a-z]|$)`,
  'i',
);

/** Of one project's tests or builds, as with other features or flags. */
const MAX_VARIANTS = 4;

interface ReadJob {
  job: Job;
  checks: (Found & { doubts: number })[];
  passedOver: Check[];
  leftOut: Inferred[];
}

const PART = / (-p|--package|--filter|-F|--doc|-k|-run|--test)[ =](?!no:|1 |'not )|--doc$/;

const isAside = ({ kind, command: { folder, words } }: Check): boolean =>
  ASIDE.test(folder) ||
  (kind !== 'Rust' && /^tests?\/./.test(folder)) ||
  (kind !== 'Rust' && words.slice(1).some((word) => /^\w[\w:-]*$/.test(word) && ASIDE.test(word)));

const isTest = ({ role }: Check): boolean => role === 'test';

const mayPrepare = ({ what, kind, why }: Skipped): boolean =>
  kind !== 'publishes' && why !== 'it needs root' && !/^git (diff|log|show|rev-parse)\b/.test(what);

/** A step that is not understood may prepare those after it, so each is a doubt about them. */
async function readJob(job: Job, reader: Reader): Promise<ReadJob> {
  const result: ReadJob = { job, checks: [], passedOver: [], leftOut: [] };
  const installed: Need[] = [];
  let hasBrowser = false;
  let doubts = job.isFurnished ? 2 : 0;
  for (const step of job.steps) {
    const left: Pick<Skipped, 'what' | 'why'>[] = 'why' in step ? [step] : [];
    let isDoubtful = false;
    for (const command of 'why' in step ? [] : commandsIn(step.script, job.isFurnished ? { ...step, env: {} } : step)) {
      const { checks, needs, skipped } = await reader.read(command);
      installed.push(...needs.filter(({ folder }) => !folder.includes(UNKNOWN)));
      const told = skipped.filter(({ kind }) => kind !== 'fetches' && kind !== 'replaced');
      left.push(...told);
      isDoubtful ||= checks.length === 0 && told.some(mayPrepare);
      hasBrowser ||= skipped.some(({ what }) => /(playwright|cypress) install/.test(what));
      for (const found of checks) {
        const [what, whole] = [nameOf(found.command), { ...found, needs: [...installed, ...found.needs] }];
        if (isAside(found)) {
          left.push({ what, why: 'not among the ordinary checks' });
        } else if (hasBrowser && found.role === 'test' && !/unit/.test(what) && result.checks.some(isTest)) {
          left.push({ what, why: 'it may need the browser that CI installs' });
        } else if (found.command.isExact && reader.at(found.command.folder).paths.length > 0) {
          const isRest = result.passedOver.some(isTest) || PART.test(` ${what} `);
          const isWeak =
            found.kind === 'script' ||
            (found.role === 'test' && isRest && !result.checks.some((each) => each.role === 'test' && !each.isWeak));
          result.checks.push({ ...whole, from: job.file, doubts, isWeak });
        } else {
          left.push({ what, why: 'it depends on the matrix or on the script around it' });
          result.passedOver.push(whole);
        }
      }
    }
    if (isDoubtful) doubts += 1;
    const named = left.length > 2 ? left.slice(0, 1).map(({ what, why }) => ({ what: `${what} and more`, why })) : left;
    result.leftOut.push(...named.map(({ what, why }) => ({ what, from: job.file, left_out: why })));
  }
  return result;
}

const keyOf = ({ kind, command }: Check): string => `${kind} ${command.folder}`;

const PLAIN_NAME = /^(tests?([-_]unit)?|unit([-_]?tests?)?|build|ci|linux|ubuntu|main|check|build[-_]and[-_]test)$/i;

const ONE_SUITE = /^tests?[:_-](?!unit|ci|all|cov)/;

/** Lower is better. Of several jobs that test one project, the plainest is taken. */
const rankOf = ({ job }: ReadJob, { doubts, isWeak, command }: ReadJob['checks'][number]): number =>
  (isWeak ? 100 : 0) +
  (command.words.some((word) => ONE_SUITE.test(word)) ? 10 : 0) +
  doubts * 4 +
  (PLAIN_NAME.test(job.name) && !/cov/i.test(posix.basename(job.file)) ? 0 : 2) +
  Math.min(1, Object.keys(command.env).length);

/** For each project, one job's tests and one job's build. Lint and type checks are gathered from all. */
export async function fromCi(jobs: readonly Job[], reader: Reader): Promise<FromCi> {
  const leftOut: Inferred[] = [];
  const all: ReadJob[] = [];
  const isOther = ({ file, name }: Job): boolean =>
    ASIDE.test(name) || (ASIDE.test(posix.basename(file)) && !/ci|test/i.test(posix.basename(file)));
  for (const job of jobs) {
    const why = job.problem ?? (isOther(job) ? 'not among the ordinary checks' : undefined);
    if (why) leftOut.push({ what: job.name ? `job ${job.name}` : 'all of it', from: job.file, left_out: why });
    else all.push(await readJob(job, reader));
  }

  const best = (role: Role, among: readonly ReadJob[]): Map<string, ReadJob> => {
    const firsts = among.flatMap((each) =>
      each.checks.filter((found) => found.role === role).map((found) => ({ each, found })),
    );
    const byProject = new Map<string, ReadJob>();
    for (const { each, found } of firsts.sort((a, b) => rankOf(a.each, a.found) - rankOf(b.each, b.found))) {
      if (!byProject.has(keyOf(found))) byProject.set(keyOf(found), each);
    }
    return byProject;
  };
  const testers = best('test', all);
  const waitedFor = ({ job }: ReadJob): ReadJob[] =>
    all.filter((other) => other.job.file === job.file && job.after.includes(other.job.name));
  const builders = new Map([
    ...best('build', all),
    ...best('build', [...testers.values()].flatMap(waitedFor)),
    ...best('build', [...testers.values()]),
  ]);

  const checks: Found[] = [];
  const afterBuild = new Set<Role>();
  for (const each of all) {
    let isBuilt = waitedFor(each).some((other) => other.checks.some(({ role }) => role === 'build'));
    const before = checks.length;
    const dropped: Inferred[] = [];
    for (const found of each.checks) {
      const chosen = { test: testers, build: builders, lint: undefined, typecheck: undefined }[found.role];
      const isFirst = each.checks.find((other) => other.role === found.role && keyOf(other) === keyOf(found)) === found;
      const isTrusted = found.doubts === each.checks[0]?.doubts || (isFirst && chosen !== undefined);
      const isKnown = checks.some(
        ({ command }) => command.folder === found.command.folder && command.words.join() === found.command.words.join(),
      );
      const count = checks.filter((other) => other.role === found.role && keyOf(other) === keyOf(found)).length;
      const reasons = {
        'another job does the same': chosen && chosen.get(keyOf(found)) !== each,
        'it follows a step that is left out': !isTrusted,
        'a variant of what is checked already':
          chosen && count > 0 && (count >= MAX_VARIANTS || /cov/.test(found.command.words.slice(0, 3).join())),
      };
      const why = Object.entries(reasons).find(([, applies]) => applies)?.[0];
      if (why && !isKnown) dropped.push({ what: nameOf(found.command), from: each.job.file, left_out: why });
      else if (!isKnown) checks.push(found);
      if (isBuilt && !why) afterBuild.add(found.role);
      isBuilt ||= found.role === 'build';
    }
    const isRepeat = checks.length === before && each.checks.length > 0;
    const isIdle = checks.length === before && each.leftOut.length > 3;
    const whole = { what: `job ${each.job.name}`, from: each.job.file };
    if (isRepeat) leftOut.push({ ...whole, left_out: 'another job does the same' });
    else if (isIdle) leftOut.push({ ...whole, left_out: 'no step is known as a check' });
    else leftOut.push(...each.leftOut, ...dropped);
  }
  return { checks, afterBuild: [...afterBuild], passedOver: all.flatMap(({ passedOver }) => passedOver), leftOut };
}
