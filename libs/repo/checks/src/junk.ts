import type { Finding } from '@zombie/contracts';
import { anyOf, isFixture, isTest } from '@zombie/judges';
import { counted, finding } from './finding';

const FOLDER = new RegExp(
  `^(?:.*?/)??${anyOf`
    node_modules bower_components __pycache__ \.(?:pytest|mypy|ruff)_cache \.(?:tox|nox|venv|gradle|cache|parcel-cache|next|nuxt|turbo|nyc_output|idea|terraform|hypothesis)
    site-packages [^/]+\.egg-info htmlcov lcov-report CMakeFiles target/(?:debug|release|classes|test-classes|surefire-reports|maven-status)
    build/(?:classes|libs|tmp|reports|lib|test-results)`}/|^(?:dist|coverage|tmp|venv)/`,
);
const FILE = new RegExp(
  `(?:^|/)${anyOf`\.DS_Store Thumbs\.db nohup\.out a\.out core\.\d+ \.coverage cover(?:age)?\.out lcov\.info \.eslintcache`}$|` +
    `${anyOf`\.(?:orig|rej|bak|old|tmp|swp|swo|log|pid|dump|dmp|hprof|heapsnapshot|cpuprofile|prof|stackdump|rdb|sqlite3?|db|pyc|class|o|tsbuildinfo) ~`}$`,
);

/** The folder or the kind of file by which a path is junk. */
export function junkKindOf(path: string): string | undefined {
  if (isFixture(path)) return undefined;
  const file = FILE.exec(path)?.[0].replace(/^\//, '');
  // Tests may well read a log or a database.
  return FOLDER.exec(path)?.[0] ?? (isTest(path) && /^\.(?:log|db|sqlite|dump)/.test(file ?? '') ? undefined : file);
}

/** New files only. A repo that already keeps such files means to. */
export function junkIn(added: string[], basePaths: () => string[]): { findings: Finding[]; paths: Set<string> } {
  const suspects = added.filter(junkKindOf);
  const kept = new Set(suspects.length > 0 ? basePaths().map(junkKindOf) : []);
  const paths = new Set(suspects.filter((path) => !kept.has(junkKindOf(path))));
  const counts = new Map<string, number>();
  for (const path of paths) {
    const place = FOLDER.exec(path)?.[0] ?? path;
    counts.set(place, (counts.get(place) ?? 0) + 1);
  }
  const findings = [...counts].map(([path, count]) =>
    finding(
      'junk',
      'flag',
      { path },
      path.endsWith('/')
        ? `looks like build output or a cache, and has ${counted(count, 'new file')}.`
        : 'looks like a leftover, such as a log, a backup or a dump.',
    ),
  );
  return { findings, paths };
}

const LARGE_BYTES = 2 ** 20;
export const LOCK_FILE = /(?:[.-]lock(?:\.json|\.yaml|b)?|\.sum|shrinkwrap\.json)$/;

/** A size is Infinity for a file that is too large to read. */
export const largeFile = (path: string, before: number, after: number): Finding[] =>
  after > LARGE_BYTES && before <= after / 2 && before !== Infinity && !LOCK_FILE.test(path)
    ? [finding('large_file', 'flag', { path }, 'is larger than 1 MiB, and would stay in the history for good.')]
    : [];
