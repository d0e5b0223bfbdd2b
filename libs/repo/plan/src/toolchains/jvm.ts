import { pathIn } from '../folders';
import { check, NOTHING, skip, stepsIn, unknown, type Role } from '../infer/reading';
import { operandsOf, valuesOf } from '../infer/shell';
import { hasAny, skim, type RepoFiles } from '../repo-files';
import { orElse, type Toolchain } from '../toolchain';

/**
 * Maven and Gradle fetch what a step needs only when it runs. So set-up runs it in a clone: it reads no source in the
 * checkout, and a change to one does not make it run again. Plugins that ask git for the commit work there too.
 */
const inCopy = (command: string): string =>
  `(copy=$(mktemp -d) && git clone -qs "./$(git rev-parse --show-cdup)" "$copy" && ` +
  `cd "$copy/$(git rev-parse --show-prefix)" && ${command})`;

const hasTests = (project: RepoFiles): boolean =>
  project.paths.some((path) => /test.*\.(java|kt|scala|groovy)$/i.test(path));

const LIFECYCLE = new Map(
  Object.entries({ compile: 'compile', test: 'test', package: 'package', verify: 'verify', install: 'verify' }),
);
/** Finds each test class and so fetches its runner, yet runs no test. */
const NO_TEST = "'-Dtest=*Test*#none' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";

export const maven: Toolchain = {
  name: 'Java',
  manifests: ['pom.xml'],

  // One module may need another's jar.
  usual: async (project, from) => ({
    from,
    commands: [(await skim(project, from)).includes('<module>') ? 'mvn package' : 'mvn test'],
  }),

  read(command, reader) {
    const [program = '', ...args] = command.words;
    if (!/^(mvn|\.\/mvnw)$/.test(program)) return undefined;
    const project = reader.at(command.folder);
    const named = operandsOf(args, /^(-[DPTfs]|--file|--settings|--define|-pl|--projects)$/).filter(
      (goal) => goal !== 'clean',
    );
    if (named.some((goal) => /deploy|release|sonar|coveralls|publish|jib/.test(goal)))
      return skip(command, 'publishes', 'it publishes');
    const isElsewhere = valuesOf(args, /^(-f|--file|-pl|--projects)$/).some((file) => !/^(\.\/)?pom\.xml$/.test(file));
    const goals = named.flatMap(
      (goal) => LIFECYCLE.get(goal) ?? (/^(checkstyle|spotless|pmd|spotbugs|fmt):check$/.test(goal) ? goal : []),
    );
    if (goals.length === 0 || isElsewhere || !hasAny(project, 'pom.xml')) return unknown(command);

    const skipsTests = /-D ?(skipTests|maven\.test\.skip)(?!=false)/.test(args.join(' ')) || !hasTests(project);
    const isTest = !skipsTests && goals.some((goal) => /^(test|package|verify)$/.test(goal));
    const role: Role = isTest ? 'test' : goals.every((goal) => goal.includes(':')) ? 'lint' : 'build';
    // The tests compile everything.
    if (role === 'build' && hasTests(project)) return NOTHING;
    // Profiles are CI's own business, such as coverage or signing. What it turns off stays off.
    const kept = args.join(' ').match(/-D(?!skipTests|maven\.test)[\w.-]*skip[\w.]*(=true)?(?= |$)/gi) ?? [];
    const call = [
      hasAny(project, 'mvnw') ? './mvnw' : 'mvn',
      '-B',
      ...goals,
      ...kept,
      ...(role === 'build' ? ['-DskipTests'] : []),
    ];
    const warm = `${call.join(' ')} -q`;
    const fetch = orElse(`${warm} ${NO_TEST}`, `${warm} -Dmaven.test.failure.ignore --fail-never`);
    const needs = stepsIn(command.folder, pathIn(command.folder, 'pom.xml'), [inCopy(fetch)]);
    return check('Java', role, { ...command, words: [...call.slice(0, 2), '-o', ...call.slice(2)] }, needs);
  },
};

const TASKS: [Role, RegExp][] = [
  ['test', /^(test|check|build)$/],
  ['lint', /^(spotlessCheck|ktlintCheck|detekt|checkstyle\w+)$/],
  ['build', /^(assemble|jar)$/],
];
const BUILD_FILES = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];

export const gradle: Toolchain = {
  name: 'Java',
  manifests: BUILD_FILES,
  usual: (_, from) => ({ from, commands: ['gradle test'] }),

  read(command, reader) {
    const [program = '', ...args] = command.words;
    if (!/^(gradle|\.\/gradlew)$/.test(program)) return undefined;
    const project = reader.at(command.folder);
    const named = operandsOf(args, /^(-x|--exclude-task|--tests|--warning-mode|--console)$/);
    if (named.some((task) => /publish|deploy|release|sonar|upload/i.test(task)))
      return skip(command, 'publishes', 'it publishes');
    const tasks = named.filter((task) => TASKS.some(([, names]) => names.test(task)));
    const found = TASKS.find(([, names]) => tasks.some((task) => names.test(task)))?.[0];
    const file = BUILD_FILES.find((name) => hasAny(project, name));
    if (!found || !file) return unknown(command);
    if (found === 'test' && !hasTests(project)) return NOTHING;
    const excluded = valuesOf(args, /^(-x|--exclude-task)$/).filter((task) => /^[\w:]+$/.test(task));
    const call = [
      hasAny(project, 'gradlew') ? './gradlew' : 'gradle',
      '--no-daemon',
      ...tasks,
      ...excluded.flatMap((task) => ['-x', task]),
    ];
    const fetch = orElse(`${call.join(' ')} --continue`, `${call[0]} --no-daemon testClasses`);
    const needs = stepsIn(command.folder, pathIn(command.folder, file), [inCopy(fetch)]);
    return check(
      'Java',
      excluded.includes('test') ? 'build' : found,
      { ...command, words: [...call, '--offline'] },
      needs,
    );
  },
};
