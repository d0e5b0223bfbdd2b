export type Program = 'nats-server' | 'bwrap';

type Requirement = Readonly<{
  packageName: string;
  /** The oldest usable version, as major.minor. */
  minimum: string;
  /** Debian and Ubuntu releases whose own package is older than that, or missing. */
  tooOldIn: readonly string[];
}>;

export const programs: Readonly<Record<Program, Requirement>> = {
  // 2.10 added sync_interval.
  'nats-server': {
    packageName: 'nats-server',
    minimum: '2.10',
    tooOldIn: ['buster', 'bullseye', 'bookworm', 'focal', 'jammy'],
  },
  // 0.8 added --disable-userns.
  bwrap: { packageName: 'bubblewrap', minimum: '0.8', tooOldIn: ['buster', 'bullseye', 'focal', 'jammy'] },
};

/** Reads what `--version` prints: "nats-server: v2.10.27" or "bubblewrap 0.8.0". */
export const parseVersion = (name: Program, output: string): string | undefined =>
  new RegExp(`^${programs[name].packageName}:? v?(\\d+\\.\\d+\\S*)`).exec(output)?.[1];

export function isNewEnough(name: Program, version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map((part) => parseInt(part, 10));
  const [neededMajor = 0, neededMinor = 0] = programs[name].minimum.split('.').map(Number);
  return major === neededMajor ? minor >= neededMinor : major > neededMajor;
}
