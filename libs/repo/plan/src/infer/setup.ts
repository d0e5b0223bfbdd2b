import { inFolder, pathIn } from '../folders';
import type { RepoFiles } from '../repo-files';
import { toolchainsIn } from '../toolchains';
import { python } from '../toolchains/python';
import { pythonSetupFor } from '../toolchains/python-setup';
import { stepsIn, type Need, type Reader } from './reading';

export interface Setup {
  steps: string[];
  /** The files that they come from. */
  from: string[];
}

type Step = Extract<Need, { step: string }>;

/** One step of a chain, which leaves the shell where it was. */
export const inSubshell = (folder: string, command: string): string =>
  folder ? `(${inFolder(folder, command)})` : command;

/** What the top folder's manifests ask for, whatever the gates are. */
export async function usualNeeds(repo: RepoFiles): Promise<Step[]> {
  const needs: Need[] = [];
  for (const { toolchain, manifest } of toolchainsIn(repo))
    needs.push(...stepsIn('', manifest, (await toolchain.setup?.(repo)) ?? []));
  return needs.filter((need) => 'step' in need);
}

export async function setupOf(needs: readonly Need[], reader: Reader): Promise<Setup> {
  const all: Need[] = [];
  for (const folder of new Set(needs.flatMap((need) => ('python' in need ? need.folder : [])))) {
    const project = reader.at(folder);
    const wants = needs.flatMap((need) => ('python' in need && need.folder === folder ? need.python : []));
    const manifest = python.manifests.find((name) => project.files.includes(name));
    all.push(...stepsIn(folder, manifest ? pathIn(folder, manifest) : '', await pythonSetupFor(project, wants)));
  }
  const steps = [...all, ...needs].filter((need) => 'step' in need);
  // An install with CI's flags or variables stands for the plain one.
  const extendsIt = (longer: string, step: string): boolean =>
    longer !== step && `${longer.replace(/^(\w+=\S* )+/, '')} --`.startsWith(`${step} --`);
  const kept = steps.filter(
    ({ folder, step }) => !steps.some((other) => other.folder === folder && extendsIt(other.step, step)),
  );
  return {
    steps: [...new Set(kept.map(({ folder, step }) => inSubshell(folder, step)))],
    from: [...new Set(kept.map(({ from }) => from).filter(Boolean))],
  };
}
