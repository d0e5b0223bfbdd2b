import type { Pin, Plan } from '@zombie/contracts';
import { readPins, settlePins, type RepoFiles } from '@zombie/plan';
import { SandboxUnavailable, toolVersions, type Sandbox } from '@zombie/sandbox';

/** The sandbox that is asked for its versions, and the start of the path of a folder for that. */
export type PinContext = { sandbox: () => Promise<Sandbox>; prefix: string };

/** The tool versions that the repo pins, each with the one that its commands will get. */
export async function pinsFor(
  repo: RepoFiles,
  plan: Plan,
  { sandbox, prefix }: PinContext,
): Promise<Pin[] | undefined> {
  const pins = await readPins(repo, plan.package);
  if (pins.length === 0) return undefined;
  const tools = [...new Set(pins.map(({ tool }) => tool))];
  try {
    return settlePins(pins, await toolVersions(await sandbox(), tools, { prefix, image: plan.image }));
  } catch (error) {
    // Set-up meets the same, and reports it.
    if (error instanceof SandboxUnavailable) return undefined;
    throw error;
  }
}
