import { tryCommand } from '../check';
import type { Sandbox } from '../sandbox';
import { DELEGATE, type Engine } from './engine';
import { DEFAULT_IMAGE, findImage } from './image';

/** What `doctor` says of an engine. It pulls nothing, since a profile may name another image than the default. */
export async function examineDocker(
  sandbox: Sandbox,
  { docker, info }: Engine,
  folder: string,
): Promise<{ summary: string; warnings: string[]; hasRun: boolean }> {
  const hasImage = (await findImage(docker, DEFAULT_IMAGE)) !== undefined;
  if (hasImage) await tryCommand(sandbox, folder);
  const untried = `No command was tried: the default image is not here yet. Run: docker pull ${DEFAULT_IMAGE}`;
  return {
    summary: `Docker ${info.ServerVersion} ${hasImage ? `runs a command in ${DEFAULT_IMAGE}` : 'answers.'}`,
    hasRun: hasImage,
    warnings: [
      ...(hasImage ? [] : [untried]),
      ...(info.SwapLimit ? [] : ['It cannot limit swap. Boot with swapaccount=1, or turn swap off.']),
      ...(info.CpuCfsQuota ? [] : [`It cannot limit CPU. ${DELEGATE}`]),
    ],
  };
}
