import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { copyFile, readFile, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { BaseCommit, BlobRef, Blobs, PackCatalog } from '@zombie/contracts';
import { onTestFinished } from 'vitest';
import { removeFolder } from './disk';
import type { LfsBlobs } from './lfs-gather';
import { packBase } from './local';

export const cleanEnv = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@localhost',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@localhost',
};

export function tempFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'zombie-tést ')));
  onTestFinished(() => removeFolder(folder));
  return folder;
}

export const sh = (cwd: string, script: string, input?: string): string =>
  execFileSync('sh', ['-ec', script], { cwd, input, env: cleanEnv, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

/** A repo with one commit on main, of `files` and of whatever `script` adds. */
export function makeRepo(files: Record<string, string | Buffer>, script = '', init = ''): string {
  const repo = tempFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), content);
  }
  sh(repo, `git init -q -b main ${init}; git add -A -f\n${script}\ngit commit -q --allow-empty -m base`);
  return repo;
}

export function folderBlobs(folder: string = tempFolder()): Blobs {
  const put = async (bytes: Uint8Array): Promise<BlobRef> => {
    const blob = createHash('sha256').update(bytes).digest('hex');
    await writeFile(join(folder, blob), bytes);
    return { blob, bytes: bytes.length };
  };
  return {
    put,
    find: (blob) =>
      stat(join(folder, blob)).then(
        ({ size }) => ({ blob, bytes: size }),
        () => undefined,
      ),
    get: (ref) => readFile(join(folder, ref.blob)),
    putFile: async (path) => put(await readFile(path)),
    getFile: (ref, path) => copyFile(join(folder, ref.blob), path),
  };
}

export const into = (blobs: Blobs = folderBlobs()): Required<LfsBlobs> => ({
  upload: (path) => blobs.putFile(path),
  has: async ({ blob }) => (await blobs.find(blob)) !== undefined,
});

export async function uploadBase(repo: string, blobs: Blobs, ref = 'HEAD', catalog?: PackCatalog): Promise<BaseCommit> {
  const file = join(tempFolder(), 'base.pack');
  const { commit, tree } = await packBase(repo, ref, file, {
    ...into(blobs),
    download: (from: BlobRef, to: string) => blobs.getFile(from, to),
    catalogOf: catalog && (() => catalog),
  });
  return { commit, tree, pack: await blobs.putFile(file) };
}
