import type { Pin, PinnedTool } from '@zombie/contracts';
import { coerce, rcompare, satisfies, valid } from 'semver';
import type { WantedVersion } from './pins';

/** What a sandbox has of a tool. */
export interface ToolVersions {
  /** What commands get with no pin. */
  usual?: string;
  /** Those that it can switch to. Absent for an image, which has what it has. */
  installed?: readonly string[];
}

const INSTALLERS: Record<PinnedTool, string> = {
  node: 'nvm install',
  python: 'uv python install',
  rust: 'rustup toolchain install',
  go: 'mise install go@',
  java: 'mise install java@',
  ruby: 'rbenv install',
};

const meets = (version: string, { wanted, range }: WantedVersion): boolean =>
  version === wanted || (range !== undefined && satisfies(version, range));

/** How many leading numbers a version shares with a pin of one version: for 3.12.4, 3.12.1 is nearer than 3.11.9. */
function nearness(version: string, { range = '' }: WantedVersion, tool: PinnedTool): number {
  const [wanted, own] = [/^\s*v?([\d.]+)$/.exec(range)?.[1]?.split('.') ?? [], version.split('.')];
  const shared = [...wanted, ''].findIndex((number, index) => number !== own[index]);
  // The first number of these says nothing.
  return shared === 1 && !['node', 'java'].includes(tool) ? 0 : shared;
}

function choose(
  tool: PinnedTool,
  pins: readonly WantedVersion[],
  { usual, installed = [] }: ToolVersions,
): string | null {
  const named = installed.filter((version) => pins.some(({ wanted }) => wanted === version));
  const releases = installed.filter((version) => valid(version) && !version.includes('-')).toSorted(rcompare);
  let left = [...(usual ? [usual] : []), ...named, ...releases];
  const keepBest = (score: (version: string) => number): void => {
    const best = Math.max(...left.map(score));
    left = left.filter((version) => score(version) === best);
  };
  for (const pin of pins) keepBest((version) => Number(meets(version, pin)));
  for (const pin of pins) keepBest((version) => nearness(version, pin, tool));
  return left[0] ?? null;
}

function mismatchOf(
  pin: WantedVersion,
  used: string | null,
  { installed }: ToolVersions,
  isOverruled: boolean,
): string {
  const { tool, wanted, from, range } = pin;
  const cause = `${from} asks for ${tool} ${wanted}, but the sandbox has ${used ?? 'none'}.`;
  if (isOverruled) return `${cause} Another of the repo's files asks for that one. Make the two agree.`;
  const example = tool === 'java' || /[<>=^~| ]/.test(wanted) ? coerce(range)?.version.replace(/(\.0)+$/, '') : wanted;
  const command = `${INSTALLERS[tool]} ${example ?? wanted}`.replace('@ ', '@');
  const fix = installed
    ? `Install it on the machine that runs the gates, as with "${command}".`
    : 'Name an image that has it in sandbox.image.';
  return `${cause} ${tool === 'go' && used ? 'Go fetches it in set-up, unless GOTOOLCHAIN forbids that. ' : ''}${fix}`;
}

/** One version for each tool: the usual one if it meets the pins, else the newest that does, else the nearest. */
export function settlePins(pins: readonly WantedVersion[], versions: Partial<Record<PinnedTool, ToolVersions>>): Pin[] {
  return pins.map((pin) => {
    const { tool, wanted, from } = pin;
    const has = versions[tool] ?? {};
    const used = choose(
      tool,
      pins.filter((each) => each.tool === tool),
      has,
    );
    if (used !== null && meets(used, pin)) return { tool, wanted, from, used };
    const isOverruled = [has.usual ?? [], has.installed ?? []].flat().some((version) => meets(version, pin));
    return { tool, wanted, from, used, mismatch: mismatchOf(pin, used, has, isOverruled) };
  });
}
