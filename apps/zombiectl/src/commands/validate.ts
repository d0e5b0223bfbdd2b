import { agentProblem, defaultModelFor } from '@zombie/agents';
import { fillBundle, readBundle, unfilledNote } from '@zombie/bundle';
import { BadInput } from '@zombie/contracts';
import { EXIT, print, printJson } from '@zombie/terminal';
import { valuesOf } from '../zombies/install';
import type { CommonOptions } from './common';

export async function validate(dir: string, { json, set = [] }: CommonOptions & { set?: string[] }): Promise<number> {
  const { bundle, unfilled } = fillBundle(await readBundle(dir), valuesOf(set), dir);
  const { profile } = bundle;
  // A default model that the agent cannot use gives way to one that it can.
  const problem = agentProblem(profile, { id: profile.model ?? defaultModelFor(profile, '') });
  if (problem) throw new BadInput(problem);
  if (json) printJson({ valid: true, name: profile.name, unfilled, profile }, 2);
  else {
    print([{ text: `${profile.name} ${profile.version} is valid.`, tone: 'good' }]);
    if (unfilled.length > 0) print([{ text: unfilledNote(unfilled), tone: 'warning' }]);
  }
  return EXIT.success;
}
