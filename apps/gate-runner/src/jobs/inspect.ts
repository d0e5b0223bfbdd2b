import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import {
  emptyBase,
  fetchBase,
  removeFolder,
  toText,
  withoutFolders,
  type GitStore,
  type PackCache,
} from '@zombie/checkout';
import {
  limits,
  type BaseCommit,
  type BlobRef,
  type Blobs,
  type GitLogin,
  type JobInput,
  type JobOutput,
  type Source,
} from '@zombie/contracts';
import { confinementOf, planPackage, type RepoFiles } from '@zombie/plan';
import type { Sandbox } from '@zombie/sandbox';
import { pinsFor } from './pins';
import { repoRules } from './repo-rules';
import type { JobSecrets } from './secrets';

/** Above every limit that a reader applies, so that it can tell that a file is too large. */
const READ_BYTES = limits.editBytes;

type FetchOptions = { scratch: string; blobs: Blobs; hostEnv: NodeJS.ProcessEnv; login?: GitLogin; packs?: PackCache };

/** The source's base pack, made in the folder `scratch` unless it came with the source. */
export async function baseOf(
  source: Source,
  { scratch, blobs, hostEnv, login, packs }: FetchOptions,
  signal: AbortSignal,
): Promise<BaseCommit> {
  if (source.kind === 'local') return source.base;
  await removeFolder(scratch);
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  try {
    const file = join(scratch, 'base.pack');
    const has = async ({ blob, bytes }: BlobRef): Promise<boolean> => (await blobs.find(blob))?.bytes === bytes;
    const [paths, access] = [
      { scratch, file, has, cache: packs, upload: (path: string) => blobs.putFile(path) },
      { hostEnv, signal, login },
    ];
    const ids = await (source.kind === 'remote' ? fetchBase(source, paths, access) : emptyBase(paths, access));
    return { ...ids, pack: await blobs.putFile(file) };
  } finally {
    await removeFolder(scratch);
  }
}

export async function describeRepo(
  store: GitStore,
  { source, flags, profile, allow }: JobInput<'inspect'>,
  { secrets, sandbox }: { secrets: JobSecrets; sandbox: () => Promise<Sandbox> },
  signal: AbortSignal,
): Promise<JobOutput<'inspect'>> {
  const { base } = store;
  if (source.kind === 'scratch') {
    const plan = {
      setup: null,
      env: profile.env,
      ...confinementOf(profile),
      allow,
      gates: [],
    };
    return { base, plan, agents_md: null };
  }
  const repo: RepoFiles = {
    files: store.topLevelNames(),
    paths: [...withoutFolders(store.baseEntries).keys()].map(toText),
    read: (path) => store.read(base.tree, path, READ_BYTES, signal),
  };
  const planned = await planPackage({ flags, profile, repo });
  if ('refusal' in planned) return planned;
  const pins = await pinsFor(repo, planned.plan, { sandbox, prefix: `${store.gitDir}-pins-` });
  return {
    base,
    plan: { ...planned.plan, allow, ...(pins && { pins }) },
    ...(await repoRules(store, secrets, signal)),
  };
}
