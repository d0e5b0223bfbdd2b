import { addParts, lacking, type WithBlob } from './add-parts';
import { GitError, type Git } from './git';
import type { Download } from './lfs-delivery';
import { indexPack, openPack } from './pack-file';
import { temporaryFile } from './temporary';

/** Gives a user's clone the commit of the base pack in `file`, downloading only what it lacks. */
export async function addHead(git: Git, file: string, download: Download): Promise<void> {
  const base = await openPack(file, 'base');
  const { commit, parts } = base.header;
  if (!parts) return void (await indexPack(git, base));
  // The rest are its submodules'.
  const chain = parts.slice(0, parts.findIndex((part) => part.commit === commit) + 1);
  const wanted = await lacking(git, chain);
  if (wanted.at(-1)?.commit !== commit) return;
  const withBlob: WithBlob = async (ref, use) => {
    await using part = await temporaryFile();
    await download(ref, part.path);
    return await use(part.path);
  };
  await addParts({ git, withBlob }, wanted).catch((error: unknown) => {
    // A shallow clone may have a pack's newest commit without the older ones that a later pack needs.
    if (!(error instanceof GitError)) throw error;
    return addParts({ git, withBlob }, chain);
  });
}
